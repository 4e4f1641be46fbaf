// An option or a command in plain sight, with a button that copies it.
import {button, fill, find, make} from './dom.js';

const CONFIRM_MS = 2000;
let confirmation = 0;

/** @param {HTMLElement} code */
async function copyText(code) {
  const toast = find('#toast');
  const text = code.textContent ?? '';
  try {
    await navigator.clipboard.writeText(text);
    fill(toast, 'Copied ', make('code', '', text));
  } catch {
    getSelection()?.selectAllChildren(code);
    fill(toast, 'The browser does not let this page copy. The text is selected.');
  }
  clearTimeout(confirmation);
  confirmation = setTimeout(() => fill(toast), CONFIRM_MS);
}

/** @param {string} text */
export function copyable(text) {
  const code = make('code', '', text);
  const copy = button('Copy', () => copyText(code), 'small');
  copy.ariaLabel = `Copy ${text}`;
  return make('span', 'copyable', code, copy);
}

/** @param {string} word */
export const shellQuoted = (word) => /^[\w./@%+:,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
