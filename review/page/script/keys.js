// The search and the keyboard. No key answers a question or changes a rule.
import {find} from './dom.js';
import {resetLists} from './list.js';
import {store} from './store.js';

/** @param {number} step */
function moveAmongRuns(step) {
  const links = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('#runs td > a')]);
  const index = links.findIndex((link) => link === document.activeElement);
  links[index < 0 ? 0 : index + step]?.focus();
}

/** @type {Record<string, () => unknown>} */
const SHORTCUTS = {
  '/': () => find('#search').focus(),
  'q': () => find('#questions h2').focus(),
  'j': () => moveAmongRuns(1),
  'k': () => moveAmongRuns(-1),
  'u': () => store.runId && find('#back').click(),
};

function applySearch() {
  store.searchWords = find('#search', HTMLInputElement).value.toLowerCase().split(/\s+/).filter(Boolean);
  resetLists();
  store.redraw();
}

export function listenToKeys() {
  for (const selector of ['#search', '#verdict', '#kind']) find(selector).addEventListener('input', applySearch);
  document.addEventListener('keydown', (event) => {
    const isTyping = event.target instanceof Element && event.target.matches('input, select');
    if (isTyping && event.key === 'Escape') find('main').focus({preventScroll: true});
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(SHORTCUTS, event.key)) return;
    event.preventDefault();
    SHORTCUTS[event.key]();
  });
}
