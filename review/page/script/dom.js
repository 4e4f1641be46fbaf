// Builds elements. Everything from the log reaches the page as a text node, never as markup.

/**
 * @template {HTMLElement} [Found=HTMLElement]
 * @param {string} selector
 * @param {new () => Found} [type]
 * @returns {Found}
 */
export function find(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`the page has no ${selector}`);
  return /** @type {Found} */ (element);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @param {string} label
 * @param {(pressed: HTMLButtonElement) => unknown} action
 */
export function button(label, action, className = '') {
  const element = make('button', className, label);
  element.type = 'button';
  element.addEventListener('click', () => action(element));
  return element;
}

/**
 * Replaces only the children that differ, so that a selection or the focus in the others stays.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const wanted = children.flatMap((child) => !child ? [] : typeof child === 'string' ? new Text(child) : child);
  const before = focusable(parent).findIndex((element) => element === document.activeElement);
  wanted.forEach((child, index) => {
    const present = parent.childNodes[index];
    if (!present) parent.append(child);
    else if (!present.isEqualNode(child)) present.replaceWith(child);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
  if (before >= 0 && !parent.contains(document.activeElement)) focusable(parent)[before]?.focus({preventScroll: true});
}

/** @param {Element} parent */
function focusable(parent) {
  return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll('a, button')]);
}
