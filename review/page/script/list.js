// A table in a card: searched, shown a part at a time, and kept still under the pointer.
import {button, fill, find, make} from './dom.js';
import {count} from './format.js';
import {matchesSearch, store} from './store.js';

const HOLD_MS = 3000;
const MORE_AT_ONCE = 200;

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [style] the class of its cells
 * @property {(item: Item) => Child | Child[]} cell
 */

/**
 * @template Item
 * @typedef {object} List
 * @property {Item[]} items
 * @property {(item: Item) => string | number} keyOf
 * @property {(item: Item) => (string | undefined)[]} [textsOf] what the search looks at; without it, the caller has searched
 * @property {number} [total] how many there were before the caller searched
 * @property {(Column<Item> | false)[]} columns
 * @property {number} atFirst how many rows are shown
 * @property {string} ifEmpty
 * @property {string | false} [remark]
 */

/** @type {Map<string, number>} */
const extraRows = new Map();
let pointerMovedAt = -HOLD_MS;

document.addEventListener('pointermove', () => {
  pointerMovedAt = performance.now();
});

/** For when the rows change at the user's wish. */
export function releaseRows() {
  pointerMovedAt = -HOLD_MS;
}

export function resetLists() {
  extraRows.clear();
  releaseRows();
}

/**
 * While the user aims at a row, all rows keep their places, and new ones come last.
 * @param {HTMLTableSectionElement} body
 * @param {string[]} keys
 * @param {number} most
 */
function orderOfRows(body, keys, most) {
  const isHeld = performance.now() - pointerMovedAt < HOLD_MS && body.matches(':hover');
  const held = isHeld ? [...body.rows].map((row) => row.dataset.key ?? '') : [];
  return [...new Set([...held, ...keys.slice(0, most)])].slice(0, most);
}

/**
 * @template Item
 * @param {Column<Item>} column
 * @param {Item} item
 */
function cellOf(column, item) {
  const cell = make('td', column.style ?? '', ...[column.cell(item)].flat());
  cell.dataset.title = column.title;
  return cell;
}

/**
 * @template Item
 * @param {HTMLTableSectionElement} body
 * @param {Map<string, Item>} items
 * @param {Column<Item>[]} columns
 * @param {number} most
 */
function showRows(body, items, columns, most) {
  const keys = orderOfRows(body, [...items.keys()], most);
  const wanted = new Set(keys);
  const present = new Map([...body.rows].map((row) => [row.dataset.key ?? '', row]));
  for (const [key, row] of present) if (!wanted.has(key)) row.remove();
  const focused = document.activeElement;
  keys.forEach((key, index) => {
    const row = present.get(key) ?? make('tr', '');
    const item = items.get(key);
    row.dataset.key = key;
    if (item) fill(row, ...columns.map((column) => cellOf(column, item)));
    if (body.rows[index] !== row) body.insertBefore(row, body.rows[index] ?? null);
  });
  if (focused instanceof HTMLElement && focused !== document.activeElement && body.contains(focused)) focused.focus({preventScroll: true});
}

/** @param {string} id */
function buildList(id) {
  const more = button('Show more', () => {
    extraRows.set(id, (extraRows.get(id) ?? 0) + MORE_AT_ONCE);
    store.redraw();
  }, 'more');
  find(`#${id}`).append(make('table', '', make('thead', '', make('tr', '')), make('tbody', '')), make('footer', '', more, make('p', 'aside')));
}

/**
 * @template Item
 * @param {string} id of the section
 * @param {List<Item>} list
 */
export function showList(id, {items, keyOf, textsOf, total = items.length, atFirst, ifEmpty, remark, ...list}) {
  if (!document.querySelector(`#${id} table`)) buildList(id);
  const columns = list.columns.flatMap((column) => column || []);
  const found = textsOf && store.searchWords.length ? items.filter((item) => matchesSearch(...textsOf(item))) : items;
  const most = atFirst + (extraRows.get(id) ?? 0);
  fill(find(`#${id} thead tr`), ...columns.map((column) => make('th', column.style ?? '', column.title)));
  showRows(find(`#${id} tbody`, HTMLTableSectionElement), new Map(found.map((item) => [`${store.runId} ${keyOf(item)}`, item])), columns, most);
  find(`#${id} table`).hidden = !found.length;
  find(`#${id} .more`).hidden = found.length <= most;
  fill(find(`#${id} .aside`), [
    !total && ifEmpty,
    found.length < total && `The search matches ${count(found.length)} of ${count(total)}.`,
    found.length > most && `Showing ${count(most)} of ${count(found.length)}.`,
    remark,
  ].filter(Boolean).join(' '));
}

/**
 * Under a filter or while the log is being read, "none" must not be taken for the whole truth.
 * @param {string} text
 */
export function qualified(text) {
  return `${text}${store.live?.reading ? ' in what has been read so far' : store.view?.filter ? ' among the records that match the filter' : ''}.`;
}
