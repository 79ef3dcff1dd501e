// Builds the page's elements. Text only ever becomes text nodes.
import {LoggedOut, Outage} from './failure.js';
import {redraw} from './redraw.js';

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
export const option = (value, label = value) => el('option', {value}, visible(label));

/**
 * Names an item of a list, so that a redraw keeps its element wherever it moves.
 * @param {string} key
 * @param {HTMLElement} element
 */
export function keyed(key, element) {
  element.dataset.key = key;
  return element;
}

/**
 * Gives an element some content, and keeps what it can of the old.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export const fill = (parent, ...children) => redraw(parent, present(children).map((child) => (typeof child === 'string' ? new Text(child) : child)));

/** @param {unknown} error */
const messageOf = (error) => visible(error instanceof Error ? error.message : String(error));

/** @param {unknown} error */
export const failure = (error) => el('p', {className: 'card bad', role: 'alert'}, messageOf(error));

/**
 * Returns a function that shows a failure in place of an element's content.
 * @param {HTMLElement} parent
 * @returns {(error: unknown) => void}
 */
export const failIn = (parent) => (error) => fill(parent, failure(error));

/** @type {unknown} */
let complaint = null;

/**
 * Shows a failure over the map.
 * @param {unknown} error
 */
export function complain(error) {
  complaint = error;
  byId('notice').hidden = false;
  byId('notice').children[0].textContent = messageOf(error);
  byId('log-in').hidden = !(error instanceof LoggedOut);
}

export function dismiss() {
  byId('notice').hidden = true;
}

export function dismissOutage() {
  if (complaint instanceof Outage) dismiss();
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
