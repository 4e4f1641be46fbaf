// The list of runs, and in one run the list of those that it delegated.
import {runBadge, runName} from './badge.js';
import {fill, find, make} from './dom.js';
import {count, counted, duration, moment, program, refusals, size} from './format.js';
import {showList} from './list.js';
import {jailAround, store} from './store.js';

/** @param {Run} run */
export function statusPill(run) {
  const jail = jailAround(run);
  if (jail && store.stale) return make('span', 'pill', `was ${jail.state}`);
  if (jail) return make('span', `pill ${jail.state === 'running' ? 'running' : 'warn'}`, jail.state);
  if (run.state !== 'ended') return make('span', 'pill warn', 'no end recorded');
  const text = run.status === undefined ? 'ended' : `exit ${run.status}`;
  return make('span', run.status ? 'pill warn' : 'pill', run.reason ? `${text}, ${run.reason}` : text);
}

/** @param {Run} run */
export const runLength = (run) => run.ms === undefined ? '' : duration(run.ms);

/**
 * Running jails come first, and each delegated run right below the run that it lies in.
 * @param {string} top a run's id, or '' for all
 */
export function orderedRuns(top) {
  /** @type {Map<string, Run[]>} */
  const inside = new Map();
  for (const run of store.runs.values()) {
    const outer = run.within && store.runs.has(run.within) ? run.within : '';
    inside.set(outer, inside.get(outer) ?? []).get(outer)?.push(run);
  }
  inside.get('')?.sort((a, b) => Number(!jailAround(a)) - Number(!jailAround(b)));
  /** @type {Set<Run>} */
  const ordered = new Set();
  /** @param {Run} run */
  const add = (run) => ordered.has(run) || (ordered.add(run), inside.get(run.run)?.forEach(add));
  inside.get(top)?.forEach(add);
  if (!top) store.runs.forEach(add); // an edited log may have runs that lie in each other
  return [...ordered];
}

/** @param {Run} run */
function nameCell(run) {
  return [run.within && make('span', 'faint', '\u21b3 '), runBadge(run.run),
    run.within && make('div', 'note', `delegated by ${runName(run.within)}`)];
}

/** @param {Run} run */
function projectCell({project}) {
  const cell = make('span', '', project && program(project));
  cell.title = project ?? '';
  return [cell, project?.includes('/') && make('div', 'note', project.slice(0, project.lastIndexOf('/') + 1))];
}

/**
 * A run without records has no counts, which is not the same as counts of 0.
 * @param {string} title
 * @param {(run: Run) => Child} cell
 * @returns {import('./list.js').Column<Run>}
 */
const countColumn = (title, cell) => ({title, style: 'number', cell: (run) => run.first ? cell(run) : '?'});

/** @param {View} view */
export function showRuns(view) {
  const runs = orderedRuns(store.runId);
  const mayBeRecorded = runs.some((run) => run.programs || run.changes);
  find('#runs').hidden = !runs.length;
  fill(find('#runs h2'), store.runId ? 'Delegated runs' : 'Runs');
  showList('runs', {
    items: runs,
    keyOf: (run) => run.run,
    textsOf: (run) => [run.run, run.name, run.command, run.project, run.user, run.level, run.first],
    atFirst: 12,
    ifEmpty: '',
    remark: [
      !store.runId && store.live?.jails.length && 'Open a running jail to change its rules or to stop it.',
      view.filter && 'These counts are of whole runs, without the filter.',
      !store.runId && view.older_runs && `${counted(view.older_runs, 'older run')} did not fit; choose them with --until.`,
    ].filter(Boolean).join(' '),
    columns: [
      {title: 'Name', style: 'lead', cell: nameCell},
      {title: 'Command', style: 'code', cell: (run) => run.command},
      {title: 'Project', style: 'wraps', cell: projectCell},
      {title: 'Started (UTC)', style: 'tight', cell: (run) => [run.first && moment(run.first), make('div', 'note', runLength(run))]},
      {title: 'Status', cell: statusPill},
      countColumn('Denied', (run) => make('span', run.denied ? 'deny' : run.would_deny ? 'warn' : '', count(refusals(run)))),
      countColumn('Connections', (run) => count(run.allowed)),
      countColumn('Sent', (run) => size(run.bytes_up)),
      countColumn('Received', (run) => size(run.bytes_down)),
      mayBeRecorded && countColumn('Programs', (run) => count(run.programs)),
      mayBeRecorded && countColumn('Changes', (run) => count(run.changes)),
    ],
  });
}
