// Builds the page's elements. Text only ever becomes text nodes.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {Child[]} children */
const present = (children) => /** @type {Array<Node | string>} */ (children.filter(Boolean));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...present(children));
  return element;
}

/**
 * Spells out the characters that would hide or reorder their neighbours.
 * @param {string} text
 */
export const visible = (text) => text.replace(/[\p{Cc}\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/gu,
  (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/**
 * Shows a name that a user chose, as typed.
 * @param {string} text
 */
export const name = (text, className = '') => el('bdi', {className}, visible(text));

/**
 * @param {string} label
 * @param {() => void} onclick
 */
export const button = (label, onclick, className = 'small') => el('button', {type: 'button', className, onclick}, label);
/** @param {string} text */
export const hint = (text) => el('p', {className: 'hint'}, text);
/** @param {string} text */
export const heading = (text) => el('h2', {}, text);
/** @param {Child[]} children */
export const row = (...children) => el('div', {className: 'row'}, ...children);
export const spacer = () => el('span', {className: 'spacer'});
/** @param {string} value */
export const option = (value, label = visible(value)) => el('option', {value}, label);

/**
 * Replaces an element's content, and leaves the keyboard's focus about where it was.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const controls = () => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll('button, input, select')]);
  const focused = controls().findIndex((control) => control === document.activeElement);
  parent.replaceChildren(...present(children));
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({preventScroll: true});
}

/** @param {unknown} error */
const messageOf = (error) => visible(error instanceof Error ? error.message : String(error));

/**
 * Returns a function that shows a failure in place of an element's content.
 * @param {HTMLElement} parent
 * @returns {(error: unknown) => void}
 */
export const failIn = (parent) => (error) => fill(parent, el('p', {className: 'card bad', role: 'alert'}, messageOf(error)));

/**
 * Shows a failure over the map.
 * @param {unknown} error
 */
export function complain(error) {
  byId('notice').hidden = false;
  byId('notice').children[0].textContent = messageOf(error);
}

export function dismiss() {
  byId('notice').hidden = true;
}

/**
 * Handles a form in the page, and shows why if that fails.
 * @param {string} id
 * @param {() => void | Promise<void>} handle
 */
export function onSubmit(id, handle) {
  byId(id).onsubmit = async (event) => {
    event.preventDefault();
    dismiss();
    try {
      await handle();
    } catch (error) {
      complain(error);
    }
  };
}
