// One run's process tree. A search keeps the ancestors of what it finds.
import {callTag, eachSample} from './badge.js';
import {button, make} from './dom.js';
import {count, counted, program} from './format.js';
import {qualified, releaseRows, showList} from './list.js';
import {matchesSearch, store} from './store.js';

const DEEPEST_INDENT = 12;

/** @typedef {ProcessNode & {depth: number, hasChildren: boolean}} TreeRow */

/** @type {Set<string>} */
const collapsed = new Set();

/** @param {ProcessNode} node */
const nodeKey = (node) => `${store.runId} ${node.number}`;

/** @param {ProcessNode[]} nodes each after its parent */
function withAncestorsOfMatches(nodes) {
  const wanted = new Set();
  for (const node of [...nodes].reverse()) {
    if (wanted.has(node.number) || matchesSearch(node.exe, node.path, node.args, ...node.reached ?? [], ...node.refused ?? [])) {
      wanted.add(node.number).add(node.parent);
    }
  }
  return nodes.filter((node) => wanted.has(node.number));
}

/** @param {ProcessNode[]} nodes */
function treeRows(nodes) {
  /** @type {Map<number, ProcessNode[]>} */
  const children = new Map();
  for (const node of nodes) children.set(node.parent, children.get(node.parent) ?? []).get(node.parent)?.push(node);
  /** @param {number} parent @param {number} depth */
  const below = (parent, depth) => (children.get(parent) ?? []).map((node) => ({...node, depth, hasChildren: children.has(node.number)})).reverse();
  /** @type {TreeRow[]} */
  const rows = [];
  for (let waiting = below(0, 0), row; (row = waiting.pop());) {
    rows.push(row);
    if (store.searchWords.length || !collapsed.has(nodeKey(row))) waiting.push(...below(row.number, row.depth + 1));
  }
  return rows;
}

/** @param {TreeRow} row */
function toggleOf(row) {
  const key = nodeKey(row);
  if (!row.hasChildren || store.searchWords.length) return make('span', 'toggle');
  const toggle = button(collapsed.has(key) ? '\u25b8' : '\u25be', () => {
    if (!collapsed.delete(key)) collapsed.add(key);
    releaseRows();
    store.redraw();
  }, 'toggle');
  toggle.ariaExpanded = String(!collapsed.has(key));
  toggle.ariaLabel = `Programs that ${program(row.exe)} started`;
  return toggle;
}

/**
 * @param {TreeRow} row
 * @param {ProcessNode[]} nodes
 */
function programCell(row, nodes) {
  const name = make('b', row.verdict === 'deny' ? 'deny' : '', program(row.exe));
  name.title = row.pid ? `${row.exe}, pid ${row.pid}` : row.exe ?? '';
  const line = make('div', 'process', toggleOf(row), make('span', '',
    make('code', '', name, (row.args ?? row.path) && ` ${row.args ?? row.path}`),
    row.times > 1 && make('span', 'tag', `\u00d7${count(row.times)}`),
    row.verdict === 'deny' && make('span', 'tag deny', 'refused'),
    !row.pid && make('span', 'tag', 'counted only'),
    row.depth > DEEPEST_INDENT && make('span', 'tag', `depth ${row.depth}`),
    row.call && row.call !== nodes[row.parent - 1]?.call && callTag(row.call),
    ...eachSample(row.reached, (host) => make('span', 'tag allow', `\u2192 ${host}`)),
    ...eachSample(row.refused, (host) => make('span', 'tag deny', `\u2715 ${host}`))));
  line.dataset.depth = String(row.depth);
  line.style.setProperty('--depth', String(Math.min(row.depth, DEEPEST_INDENT)));
  return line;
}

/** @param {Activity} activity */
export function showProcesses({processes: {nodes, unlisted}}) {
  const rows = treeRows(withAncestorsOfMatches(nodes));
  showList('processes', {
    items: rows,
    total: store.searchWords.length ? nodes.length : rows.length,
    keyOf: (row) => row.number,
    atFirst: 40,
    ifEmpty: `${qualified('No program is recorded')} Earlier releases and --record none record none.`,
    remark: unlisted > 0 && `${counted(unlisted, 'more start')} did not fit.`,
    columns: [{title: 'Program', style: 'lead', cell: (row) => programCell(row, nodes)}],
  });
}
