// Who did something: the run, with its name, id and colour, and the programs and calls in it.
import {make} from './dom.js';
import {program} from './format.js';
import {store} from './store.js';

const COLOURS = 8;

/** @type {Map<string, number>} in the order first shown, so that neighbours differ */
const colours = new Map();

/** @param {string} id */
export function runName(id) {
  return store.runs.get(id)?.name ?? id.slice(0, 8);
}

/** @param {string} id */
export function runBadge(id, name = runName(id)) {
  if (!colours.has(id)) colours.set(id, colours.size % COLOURS);
  const badge = make('a', `badge colour${colours.get(id)}`, make('b', '', name), !id.startsWith(name) && make('small', '', id.slice(0, 8)));
  badge.title = `${name}, run ${id}`;
  badge.href = `#run=${encodeURIComponent(id)}`;
  return badge;
}

/**
 * @param {string[] | undefined} samples
 * @param {(sample: string) => Child} show
 */
export function eachSample(samples, show) {
  return (samples ?? []).map((sample) => sample ? show(sample) : make('span', 'faint', 'and more'));
}

/** @param {string} number */
export const callTag = (number) => make('span', 'tag', `call ${number}`);

/** @param {string} chain a program's path, or several programs joined by " > " */
function chainLine(chain) {
  const steps = chain.includes(' > ') ? chain.split(' > ') : [program(chain)];
  const line = make('div', 'chain', make('small', '', ...steps.slice(0, -1).map((step) => `${step} \u203a `)), steps.at(-1));
  line.title = chain;
  return line;
}

/** @type {import('./list.js').Column<Group>} */
export const programsColumn = {
  title: 'By',
  style: 'by',
  cell: (group) => [...eachSample(group.by, chainLine), ...store.runId ? eachSample(group.calls, callTag) : []],
};

/** @type {import('./list.js').Column<Group>} */
export const runsColumn = {title: 'Run', style: 'badges', cell: (group) => eachSample(group.runs, (id) => runBadge(id))};

/** @param {Group} group */
export const textsOfOrigin = (group) => [...group.by ?? [], ...(group.runs ?? []).flatMap((id) => [id, runName(id)])];
