// The hosts that were reached, with the bytes that went each way.
import {programsColumn, runsColumn, textsOfOrigin} from './badge.js';
import {make} from './dom.js';
import {count, destination, size} from './format.js';
import {qualified, showList} from './list.js';
import {jailAround, store} from './store.js';

/**
 * @param {string} title
 * @param {'bytes_up' | 'bytes_down'} key
 * @param {CountedGroup[]} hosts
 * @returns {import('./list.js').Column<CountedGroup>}
 */
function bytesColumn(title, key, hosts) {
  const most = Math.max(1, ...hosts.map((host) => host[key]));
  return {title, style: `number ${key}`, cell(host) {
    const share = make('span', '');
    share.style.width = `${Math.ceil(100 * host[key] / most)}%`;
    return [size(host[key]), make('div', 'meter', share)];
  }};
}

/**
 * A filter can leave out a connection's end, so then nothing is known.
 * @param {CountedGroup} host
 */
function openNote({open, runs = []}) {
  if (!open || store.view?.filter || store.live?.reading) return undefined;
  const isRunning = runs.some((id) => jailAround(store.runs.get(id)));
  return make('div', 'note warn', isRunning ? `${count(open)} open` : `${count(open)} with no end recorded`);
}

/** @param {Activity} activity */
export function showHosts({hosts: {rows, rest}, requests}) {
  showList('hosts', {
    items: rows,
    keyOf: (host) => host.number,
    textsOf: (host) => [destination(host), ...textsOfOrigin(host)],
    atFirst: 10,
    ifEmpty: qualified('None was reached'),
    remark: rest.times > 0 && `More hosts did not fit. Together they were sent ${size(rest.bytes_up)}, and sent back ${size(rest.bytes_down)}.`,
    columns: [
      {title: 'Host', style: 'lead', cell: (host) => make('code', 'subject', destination(host))},
      bytesColumn('Sent', 'bytes_up', rows),
      bytesColumn('Received', 'bytes_down', rows),
      {title: 'Connections', style: 'number', cell: (host) => [count(host.allowed), openNote(host)]},
      requests > 0 && {title: 'Requests', style: 'number', cell: (host) => count(host.requests)},
      programsColumn,
      !store.runId && runsColumn,
    ],
  });
}
