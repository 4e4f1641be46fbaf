// The commands that were sent into a running jail, by `exec` or a library, and what each did.
import {callTag} from './badge.js';
import {find, make} from './dom.js';
import {count, moment, refusals, size} from './format.js';
import {showList} from './list.js';

/** @param {Activity} activity */
export function showCalls({calls: {rows, rest}}) {
  find('#calls').hidden = !rows.length;
  showList('calls', {
    items: rows,
    keyOf: (call) => call.number,
    textsOf: (call) => [`call ${call.call}`, call.exe, call.args, ...call.by ?? []],
    atFirst: 12,
    ifEmpty: '',
    remark: rest.times > 0 && 'Later calls did not fit; sandy-net log has them.',
    columns: [
      {title: 'Call', style: 'tight untitled', cell: (call) => callTag(call.call ?? '')},
      {title: 'Command', style: 'code wide untitled', cell: (call) => [call.exe, call.args].filter(Boolean).join(' ')},
      {title: 'Started (UTC)', style: 'tight', cell: (call) => call.first && moment(call.first)},
      {title: 'Denied', style: 'number', cell: (call) => make('span', call.denied ? 'deny' : '', count(refusals(call)))},
      {title: 'Connections', style: 'number', cell: (call) => count(call.allowed)},
      {title: 'Sent', style: 'number', cell: (call) => size(call.bytes_up)},
      {title: 'Received', style: 'number', cell: (call) => size(call.bytes_down)},
      {title: 'Programs', style: 'number', cell: (call) => count(call.programs)},
      {title: 'Changes', style: 'number', cell: (call) => count(call.changes)},
    ],
  });
}
