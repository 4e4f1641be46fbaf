// The questions of --ask, in a panel that is always in view.
//
// An answer must reach only the question that the user saw under the pointer. So the panel grows
// upwards from the bottom, a row never changes its height, and a finished row stays until the
// pointer has left the panel. After a row has appeared or moved, it ignores clicks for a moment.
import {order} from './api.js';
import {runBadge} from './badge.js';
import {button, fill, find, make} from './dom.js';
import {counted, destination, messageOf, program} from './format.js';
import {judge, verdictLine} from './rules.js';
import {store} from './store.js';

const ARMING_MS = 600;
const LINGER_MS = 3000;
const FULL_TIME_MS = 60000;
const LONG_COMMAND = 120;

/** @type {[value: string, label: string, outcome: string][]} */
const ANSWERS = [
  ['once', 'Allow once', 'Answered: allow once'],
  ['run', 'For this run', 'Answered: for this run'],
  ['always', 'Always', 'Answered: always'],
  ['no', 'Refuse', 'Refused'],
];

/**
 * @typedef {object} QuestionRow
 * @property {Jail} jail
 * @property {Question} question
 * @property {HTMLElement} element
 * @property {'waiting' | 'sending' | 'answered' | 'gone'} phase
 * @property {string} outcome
 * @property {number} armedAt
 * @property {number} finishedAt
 * @property {number} [deadline]
 */

/** @type {Map<string, QuestionRow>} */
const questionRows = new Map();

/** @param {QuestionRow} row */
const takesAnswer = (row) => row.phase === 'waiting' && !store.stale && performance.now() >= row.armedAt;

/** @param {QuestionRow} row */
const isFinished = (row) => row.phase === 'answered' || row.phase === 'gone';

/** @param {Question} question */
const askedFor = (question) => question.kind === 'command' ? question.command ?? question.exe : destination(question);

/** @param {QuestionRow} row */
const secondsLeft = ({deadline}) => deadline && Math.max(0, Math.ceil((deadline - performance.now()) / 1000));

/** @param {Iterable<QuestionRow>} rows */
function disarm(rows) {
  for (const row of rows) row.armedAt = performance.now() + ARMING_MS;
  setTimeout(showQuestions, ARMING_MS + 10);
}

/** @param {HTMLElement} line */
function warnInPanel(line) {
  find('#answer-warnings').append(line);
  showQuestions();
}

/**
 * A yes lifts only the allowlist.
 * @param {QuestionRow} row
 */
async function warnIfStillRefused({jail, question}) {
  const reply = await judge(jail, destination(question), true).catch(() => undefined);
  for (const rule of reply?.rules ?? []) {
    if (rule.verdict !== 'deny') continue;
    const line = verdictLine(rule);
    line.lastElementChild?.prepend(runBadge(jail.run, jail.name), ' ');
    warnInPanel(line);
  }
}

/**
 * @param {QuestionRow} row
 * @param {(typeof ANSWERS)[number]} choice
 */
async function answer(row, [value, , outcome]) {
  if (!takesAnswer(row)) return;
  const {jail, question} = row;
  Object.assign(row, {phase: 'sending', outcome: 'Sending\u2026'});
  showQuestions();
  try {
    await order(jail, {op: 'answer', host: question.host, id: question.id, value});
    Object.assign(row, {phase: 'answered', outcome, finishedAt: performance.now()});
    if (value !== 'no' && !question.kind) warnIfStillRefused(row);
  } catch (error) {
    row.phase = 'waiting';
    disarm([row]);
    warnInPanel(make('li', '', make('b', 'pill deny', 'error'), make('span', '', `${askedFor(question)} in ${jail.name}: ${messageOf(error)}`)));
  }
  showQuestions();
}

/** @param {Question} question */
function wordingOf(question) {
  const text = askedFor(question);
  const subject = make('code', 'subject', text);
  if (question.kind !== 'command') return [make('p', '', `${program(question.exe)} wants to reach `, subject)];
  const remark = [question.detail, text.length > LONG_COMMAND && `${text.length} characters: scroll to read them all`];
  return [make('p', 'command', 'The jail wants to run ', subject), make('p', 'note', remark.filter(Boolean).join('; '))];
}

/**
 * @param {Jail} jail
 * @param {Question} question
 */
function addQuestionRow(jail, question) {
  const isCommand = question.kind === 'command';
  /** @type {QuestionRow} */
  const row = {jail, question, element: make('li', ''), phase: 'waiting', outcome: '', armedAt: 0, finishedAt: 0};
  const choices = make('div', 'choices', ...ANSWERS.filter(([value]) => !isCommand || value !== 'always')
    .map((choice) => button(choice[1], () => answer(row, choice))));
  choices.role = 'group';
  choices.ariaLabel = `${askedFor(question)} in ${jail.name}`;
  row.element.append(
    make('div', 'asker', runBadge(jail.run, jail.name), make('span', 'project faint', jail.workspace), make('span', 'countdown')),
    ...wordingOf(question),
    choices, make('div', 'meter', make('span', '')));
  find('#question-list').append(row.element);
  disarm([row]);
  return row;
}

/** @param {LiveState} state */
export function takeQuestions(state) {
  const listed = new Set();
  for (const jail of state.jails) {
    for (const question of jail.questions) {
      const key = `${jail.run} ${question.host} ${question.id}`;
      const row = questionRows.get(key) ?? addQuestionRow(jail, question);
      listed.add(row);
      questionRows.set(key, row);
      if (row.phase === 'gone') row.phase = 'waiting'; // a jail that resumes
      if (question.ms_left !== undefined) row.deadline = performance.now() + question.ms_left - state.jails_age_ms;
    }
  }
  for (const row of questionRows.values()) {
    if (row.phase !== 'waiting' || listed.has(row)) continue;
    const outcome = (secondsLeft(row) ?? 2) <= 1 ? 'Refused: no answer in time' : 'No longer waiting';
    Object.assign(row, {phase: 'gone', outcome, finishedAt: performance.now()});
  }
}

/** @param {number} finishedBefore */
function removeFinished(finishedBefore) {
  for (const [key, row] of questionRows) {
    if (!isFinished(row) || row.finishedAt > finishedBefore) continue;
    if (row.element.contains(document.activeElement)) find('#questions h2').focus();
    row.element.remove();
    questionRows.delete(key);
    disarm(questionRows.values());
  }
}

/** @param {QuestionRow} row */
function showQuestionRow(row) {
  const seconds = row.phase === 'waiting' && !store.stale ? secondsLeft(row) : undefined;
  const waiting = store.stale ? 'May no longer be waiting' : seconds === undefined ? 'Waiting' : `${seconds} s left`;
  const [countdown, share] = /** @type {NodeListOf<HTMLElement>} */ (row.element.querySelectorAll('.countdown, .meter span'));
  row.element.className = row.phase;
  fill(countdown, row.phase === 'waiting' ? waiting : row.outcome);
  share.style.width = `${100 * (seconds ?? 0) * 1000 / FULL_TIME_MS}%`;
  for (const choice of row.element.querySelectorAll('button')) choice.ariaDisabled = String(!takesAnswer(row));
}

const waitingRows = () => [...questionRows.values()].filter((row) => row.phase === 'waiting');

/** For the title of the tab, or '' if none waits. */
export function describeQuestions() {
  const [first, ...others] = waitingRows();
  if (!first) return '';
  const seconds = secondsLeft(first);
  return `(${others.length + 1}) ${seconds === undefined ? '' : `${seconds} s: `}allow ${askedFor(first.question).slice(0, LONG_COMMAND)} in ${first.jail.name}?`;
}

export function showQuestions() {
  const panel = find('#questions');
  if (!panel.matches(':hover')) removeFinished(performance.now() - LINGER_MS);
  const waiting = waitingRows().length;
  const hasWarnings = find('#answer-warnings').hasChildNodes();
  questionRows.forEach(showQuestionRow);
  fill(find('#questions h2'), waiting ? `${counted(waiting, 'question')} waiting` : 'No question is waiting');
  find('#dismiss').hidden = waiting > 0 && !hasWarnings;
  panel.hidden = !questionRows.size && !hasWarnings;
  panel.classList.toggle('asking', waiting > 0);
  document.documentElement.style.setProperty('--panel', `${panel.offsetHeight}px`);
}

export function listenToQuestions() {
  find('#dismiss').addEventListener('click', () => {
    fill(find('#answer-warnings'));
    removeFinished(Infinity);
    showQuestions();
  });
  // The user has not seen what came while the tab was hidden, and a new size moves the rows.
  document.addEventListener('visibilitychange', () => disarm(questionRows.values()));
  addEventListener('resize', () => disarm(questionRows.values()));
}
