// The top of one run's page: what it is, and the controls of its jail.
import {runBadge, runName} from './badge.js';
import {fill, find, make} from './dom.js';
import {moment} from './format.js';
import {runLength, statusPill} from './runs.js';
import {jailOf, store} from './store.js';

export function showRunHead() {
  const run = store.runs.get(store.runId);
  const jail = jailOf(store.runId);
  find('#back').hidden = !store.runId;
  find('#run').hidden = !run;
  if (!run) return;
  /** @type {[string, Child][]} */
  const facts = [
    ['Project', run.project],
    [run.partial ? 'First kept record' : 'Started', run.first && `${moment(run.first)} UTC`],
    ['Took', runLength(run)],
    ['Level', run.level],
    ['User', run.user],
    ['Id', make('code', '', run.run)],
    ['Delegated by', run.within && runBadge(run.within)],
  ];
  fill(find('#run h2'), runBadge(run.run), make('code', '', run.command), statusPill(run));
  fill(find('#facts'), ...facts.map(([name, value]) => value && make('div', '', make('dt', '', name), make('dd', '', value))));
  fill(find('#controls label'), `Rule for ${runName(run.run)}`);
  find('#controls').hidden = !jail;
  find('#controls', HTMLFieldSetElement).disabled = !!store.stale;
}
