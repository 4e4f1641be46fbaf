// The latest records, as `sandy-net log` prints them.
import {runBadge, runName} from './badge.js';
import {find, make} from './dom.js';
import {count} from './format.js';
import {showList} from './list.js';
import {store} from './store.js';

/** @type {Record<string, string>} */
const VERDICT_STYLES = {'allow': 'allow', 'deny': 'deny', 'would-deny': 'warn', 'error': 'warn'};

/**
 * A report of few runs has more of each among the records of all.
 * @param {Activity} activity
 */
function recordsOf(activity) {
  const shared = store.view?.all?.recent.filter(([, run]) => run === store.runId) ?? [];
  return (shared.length > activity.recent.length ? shared : activity.recent).sort((a, b) => b[0] - a[0]);
}

/** @param {Activity} activity */
export function showRecords(activity) {
  const records = recordsOf(activity);
  const [verdict, kind] = ['#verdict', '#kind'].map((selector) => find(selector, HTMLSelectElement).value);
  showList('records', {
    items: records.filter((record) => (!verdict || record[4] === verdict) && (!kind || record[5] === kind)),
    total: records.length,
    keyOf: ([order]) => order,
    textsOf: ([, run, ...cells]) => [run, runName(run), ...cells],
    atFirst: 25,
    ifEmpty: 'None.',
    remark: activity.records > records.length &&
      `These are the latest denials and the latest other records of ${count(activity.records)}; sandy-net log searches them all.`,
    columns: [
      {title: 'Time (UTC)', style: 'tight untitled faint', cell: (record) => record[2]},
      !store.runId && {title: 'Run', style: 'untitled', cell: ([, run]) => run && runBadge(run)},
      {title: 'Verdict', style: 'tight untitled', cell: (record) => record[4] && make('span', VERDICT_STYLES[record[4]] ?? '', record[4])},
      {title: 'Kind', style: 'tight untitled', cell: (record) => record[5]},
      {title: 'Process', style: 'untitled', cell: (record) => record[6]},
      {title: 'What', style: 'code what lead', cell: (record) => record[7]},
      {title: 'Note', style: 'wraps untitled faint', cell: (record) => record[8]},
    ],
  });
}
