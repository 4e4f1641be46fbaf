// The row of large numbers.
import {fill, find, make} from './dom.js';
import {count, size} from './format.js';

/** @param {Activity} activity */
export function showTotals(activity) {
  const totals = [
    ['Denied', count(activity.denied), activity.denied ? 'deny' : ''],
    activity.would_deny && ['Would be denied', count(activity.would_deny), 'warn'],
    activity.failed && ['Failed', count(activity.failed), 'warn'],
    ['Connections', count(activity.allowed)],
    activity.requests && ['Requests', count(activity.requests)],
    ['Sent', size(activity.bytes_up)],
    ['Received', size(activity.bytes_down)],
    activity.programs && ['Programs', count(activity.programs)],
    activity.changes && ['File changes', count(activity.changes)],
  ];
  fill(find('#totals'), ...totals.map((total) => !!total && make('div', '', make('dt', '', total[0]), make('dd', total[2] ?? '', total[1]))));
}
