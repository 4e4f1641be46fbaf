// What the page covers, what it found, and why it may not be the whole truth.
import {runBadge} from './badge.js';
import {fill, find, make} from './dom.js';
import {count, counted, moment, program, refusals} from './format.js';
import {orderedRuns} from './runs.js';
import {jailAround, store} from './store.js';

const MOST_UNENFORCED = 20;

/** @typedef {{kind: string, parts: Child[]}} Warning */

/** @param {Counts} counts */
function period({first, last}) {
  if (!first || !last) return '';
  const [from, to] = [moment(first), moment(last)];
  return `from ${from} to ${to.slice(0, 10) === from.slice(0, 10) ? to.slice(11) : to} UTC`;
}

/** @param {Run} run */
const isUnenforced = (run) => run.level === 'permissive' || run.level === 'unconfined' || run.would_deny > 0;

/**
 * @param {Run} run
 * @returns {Warning}
 */
function unenforcedWarning(run) {
  const how = run.level === 'unconfined' ? 'had no jail, so nothing that it did is here' : 'was permissive: unlisted hosts were let through';
  return {kind: 'unenforced', parts: [runBadge(run.run), ` (${program(run.command)}) ${how}`]};
}

/** @returns {Warning[]} */
function liveWarnings() {
  const {changes = [], problem} = store.live ?? {};
  return [
    ...changes.map(({file, how, time, records}) => ({kind: 'damage', parts: [
      make('code', '', file), ` was ${how} after it had been read. That was noticed at ${moment(time)} UTC, when there had been ${counted(records, 'record')}.`,
    ]})),
    ...problem ? [{kind: 'damage', parts: [`What is shown is not what the logs hold now: ${problem}`]}] : [],
  ];
}

/**
 * Damage anywhere casts doubt on every run. The rest concerns only its own.
 * @param {View} view
 * @returns {Warning[]}
 */
function warningsOf(view) {
  /** @param {string | undefined} id */
  const isShown = (id) => !store.runId || !id || id === store.runId;
  /** @param {Finding} one */
  const warning = (one) => ({kind: one.kind, parts: [one.run && runBadge(one.run), ` ${one.text}`, one.place && make('span', 'faint', ` (${one.place})`)]});
  /** @param {Finding} one */
  const isExpected = (one) => one.kind === 'unfinished' && (store.live?.reading || jailAround(store.runs.get(one.run ?? '')));
  const unenforced = view.runs.filter((run) => isUnenforced(run) && isShown(run.run)).slice(0, MOST_UNENFORCED);
  const unnamed = store.runId ? 0 : view.unenforced - unenforced.length;
  return [
    ...liveWarnings(),
    ...view.findings.filter((one) => one.kind === 'damage').map(warning),
    ...unenforced.map(unenforcedWarning),
    ...unnamed > 0 ? [{kind: 'unenforced', parts: [`and ${counted(unnamed, 'older run')}`]}] : [],
    ...view.findings.filter((one) => one.kind !== 'damage' && isShown(one.run) && !isExpected(one)).map(warning),
    ...view.unlisted_findings ? [{kind: 'gap', parts: [`The log has ${count(view.unlisted_findings)} more such findings.`]}] : [],
  ];
}

/**
 * @param {View} view
 * @returns {[string, string]}
 */
function withoutActivity(view) {
  const {scanned} = view;
  const run = store.runs.get(store.runId);
  if (store.live && store.loadedRunId !== store.runId) return [store.stale ? 'This cannot be loaded now' : 'Loading\u2026', ''];
  if (store.runId && !run) return ['No such run', 'The records that this page covers have no run with this id.'];
  if (run && !run.first) return ['No records of this run here', 'Its log is not among those shown, or the filter leaves its records out.'];
  if (run && view.searching) return ['Searching the log for this run\u2026', ''];
  if (run) return ['The details of this run are left out', `${view.filter ? 'The filter leaves them out, or only' : 'Only'} the latest runs fit. ` +
    `To see them: sandy-net report --run ${run.run}`];
  if (!scanned.records) return ['No records', `${scanned.logs ? 'The log has none' : 'No log was found'}, so this page says nothing about what was blocked.`];
  return ['No records match the filter', `This is not an all-clear: the log has ${counted(scanned.records, 'record')}, ` +
    `with ${counted(refusals(scanned), 'denial')}, ${period(scanned)}.`];
}

/**
 * @param {View} view
 * @param {Activity | undefined} activity
 * @param {boolean} hasDoubt
 * @returns {[style: string, headline: string, remark: string]}
 */
function summaryOf(view, activity, hasDoubt) {
  if (store.live?.reading) return ['', 'Reading the log\u2026', `${counted(view.scanned.records, 'record')} so far. Nothing here is complete or verified yet.`];
  if (!activity?.records) return ['warn', ...withoutActivity(view)];
  const leftOut = refusals(store.runs.get(store.runId) ?? view.scanned) - refusals(activity);
  const delegated = store.runId ? orderedRuns(store.runId).reduce((sum, run) => sum + refusals(run), 0) : 0;
  const remark = [
    view.filter && `The filter leaves out ${leftOut > 0 ? counted(leftOut, 'denial') : 'no denial'}${store.runId && ' of this run'}.`,
    delegated && `The runs that it delegated had ${counted(delegated, 'denial')}.`,
  ].filter(Boolean).join(' ');
  const among = view.filter ? ' among the records that match the filter' : delegated ? ' in this run itself' : '';
  const {denied, would_deny: tolerated} = activity;
  if (denied) return ['deny', `${counted(denied, 'attempt')} ${denied === 1 ? 'was' : 'were'} blocked${among}`, remark];
  if (tolerated) return ['warn', `${counted(tolerated, 'attempt')} would have been blocked${among}`, remark];
  if (hasDoubt) return ['warn', `No denial is recorded${among}, but see the warnings`, remark];
  return [among ? '' : 'allow', `Nothing was blocked${among}`, remark];
}

/**
 * @param {View} view
 * @param {Activity | undefined} activity
 */
function showScope(view, activity) {
  const {since, until, logs, scanned} = view;
  const range = [since && `from ${moment(since)}`, until && `until ${moment(until)}`].filter(Boolean).join(' ');
  const share = view.filter && !store.runId ? ` of ${count(scanned.records)}` : '';
  const sources = make('span', '', logs.length === 1 ? logs[0] : count(scanned.logs));
  sources.title = logs.join('\n');
  /** @type {[string, Child][]} */
  const facts = [
    ['Filter', view.filter ? make('code', '', view.filter) : 'none'],
    ['Range', range ? `${range} UTC` : 'all time'],
    ['Records', activity && [count(activity.records) + share, period(activity)].join(' ')],
    [logs.length === 1 ? 'Log' : 'Logs', !store.runId && sources],
  ];
  fill(find('#scope'), ...facts.map(([name, value]) => value && make('div', '', make('dt', '', name), make('dd', '', value))));
}

/**
 * @param {View} view
 * @param {Activity | undefined} activity
 */
export function showNotices(view, activity) {
  const warnings = warningsOf(view);
  const [style, headline, remark] = summaryOf(view, activity, warnings.length > 0);
  const isDamaged = warnings.some((one) => one.kind === 'damage');
  if (!warnings.length && activity?.records && !store.live?.reading && !store.stale) {
    warnings.push({kind: 'verified', parts: [`Every chain is intact, no run is missing, and ${store.runId ? 'this one was' : 'all shown were'} enforced.`]});
  }
  warnings.push(...(activity?.notes.rows ?? []).map((note) => ({kind: note.op ?? '', parts: [note.detail]})));
  fill(find('#summary'), make('h2', style, headline), remark && make('p', '', remark));
  showScope(view, activity);
  fill(find('#warnings'), ...warnings.map(({kind, parts}) => make('li', '', make('b', `pill ${kind}`, kind), make('span', '', ...parts))));
  find('#notices').classList.toggle('damaged', isDamaged);
}
