// Adds rules to a running jail, and says what the jail then does, which need not be what was asked.
import {order} from './api.js';
import {fill, find, make} from './dom.js';
import {copyable} from './fix.js';
import {counted, messageOf} from './format.js';
import {jailOf, store} from './store.js';

const LOOKUP_PAUSE_MS = 200;
const LOOKUP_TRIES = 20;

/** @type {Record<NonNullable<JudgedRule['verdict']>, [style: string, words: string]>} */
const VERDICTS = {
  allow: ['allow', 'allowed'],
  partly: ['warn', 'partly allowed'],
  deny: ['deny', 'refused'],
  unlisted: ['warn', 'not allowed'],
  unresolved: ['warn', 'allowed, but unreachable'],
  pending: ['warn', 'not known yet'],
};

let latestOrder = 0;

/**
 * @param {Jail} jail
 * @param {string} value
 * @param {boolean} granted whether the user has just said yes to a question about it
 */
export async function judge(jail, value, granted = false) {
  for (let tries = 1; ; tries++) {
    const reply = await order(jail, {op: 'judge', value, granted});
    if (tries === LOOKUP_TRIES || !reply.rules?.some((rule) => rule.verdict === 'pending')) return reply;
    await new Promise((resolve) => setTimeout(resolve, LOOKUP_PAUSE_MS));
  }
}

/** @param {JudgedRule} judged */
export function verdictLine({rule, meaning, verdict, detail, fix}) {
  const [style, words] = verdict ? VERDICTS[verdict] : ['', 'verdict unknown'];
  return make('li', '', make('b', `pill ${style}`, words), make('span', '',
    make('code', '', rule), make('span', 'faint', ` (${meaning})`), detail && `: ${detail}.`,
    fix && ' To allow it, start the jail with ', fix && copyable(fix)));
}

/**
 * @param {string} lead
 * @param {Reply} reply
 */
function verdictsOf(lead, {rules = [], unjudged}) {
  return [make('p', '', lead), make('ul', 'marked', ...rules.map(verdictLine)),
    !!unjudged && make('p', 'faint', `The verdict on ${counted(unjudged, 'further rule')} is not shown.`)];
}

/**
 * @param {Jail} jail
 * @param {string} op
 * @param {string} value
 */
async function carryOut(jail, op, value) {
  if (op === 'judge') return verdictsOf(`Nothing was changed. In ${jail.name}, as it is now:`, await judge(jail, value));
  const added = await order(jail, {op, value});
  const what = counted(added.rules?.length ?? 0, `${op} rule`);
  if (added.remarks) return verdictsOf(`Left ${what} for ${jail.name}: ${added.remarks}.`, added);
  try {
    return verdictsOf(`Added ${what} to ${jail.name}. The verdict is now:`, await judge(jail, value));
  } catch (error) {
    return verdictsOf(`Added ${what} to ${jail.name}, but it gave no verdict (${messageOf(error)}).`, added);
  }
}

/**
 * Shows an order's outcome, unless the user has gone on to another order or run.
 * @param {(jail: Jail) => Promise<Child[]>} give
 */
async function showOutcome(give) {
  const jail = jailOf(store.runId);
  if (!jail || store.stale) return;
  const number = ++latestOrder;
  fill(find('#outcome'), make('p', 'faint', `Asking ${jail.name}\u2026`));
  const outcome = await give(jail).catch((error) => [make('p', 'deny', `Error: ${messageOf(error)}`)]);
  if (number === latestOrder) fill(find('#outcome'), ...outcome);
}

/** @param {string} op */
function sendRule(op) {
  const value = find('#rule', HTMLInputElement).value;
  return showOutcome((jail) => carryOut(jail, op, value));
}

/** @param {Jail} jail */
async function stopJail(jail) {
  if (!confirm(`Stop ${jail.name}, which runs ${jail.command} in ${jail.workspace}?`)) return [];
  await order(jail, {op: 'stop'});
  return [make('p', '', `${jail.name} was told to stop.`)];
}

/** @param {string} rule */
export function proposeRule(rule) {
  find('#rule', HTMLInputElement).value = rule;
  find('#rule').focus();
}

/** What was typed for one jail must not go to another. */
export function resetRules() {
  latestOrder++;
  find('#rule', HTMLInputElement).value = '';
  fill(find('#outcome'));
}

export function listenToRules() {
  // Enter only checks, since it could be meant as either Allow or Deny.
  find('#rule').addEventListener('keydown', (event) => event.key === 'Enter' && sendRule('judge'));
  // The first click of a double click may have opened this run, or scrolled these buttons under the pointer.
  for (const op of ['judge', 'allow', 'deny']) find(`#do-${op}`).addEventListener('click', (event) => event.detail < 2 && sendRule(op));
  find('#do-stop').addEventListener('click', (event) => event.detail < 2 && showOutcome(stopJail));
}
