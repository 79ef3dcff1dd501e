// Shows a record as a tree of its fields, with the design beside it and the differences marked.
import {el, keyed, name} from './dom.js';
import {words} from './wording.js';
/** @import {Inspected, Json} from './schema.js' */

/** @typedef {Array<Json | undefined>} Values One field, in each column. */
/** @typedef {{label: string, values: Values, differs: boolean, branches: Branch[]}} Branch */

const MAX_SUMMED_UP = 5;

/**
 * Returns the fields of an object, or the items of a list of objects under their names. Anything else has none.
 * @param {Json | undefined} value
 * @returns {Array<[string, Json]>}
 */
function partsOf(value) {
  if (typeof value !== 'object' || value === null) return [];
  if (!Array.isArray(value)) return Object.entries(value);
  /** @type {Map<string, Json>} */
  const items = new Map();
  value.forEach((item, i) => {
    if (typeof item !== 'object' || item === null || Array.isArray(item)) return;
    const label = String(item.component ?? item.name ?? item.key ?? i + 1);
    items.set(items.has(label) ? `${label} (${i + 1})` : label, item);
  });
  return [...items];
}

/**
 * @param {Values} values
 * @param {number} compared The first of the columns that count for a difference.
 * @returns {Branch[]}
 */
function branchesOf(values, compared) {
  const columns = values.map((value) => new Map(partsOf(value)));
  return [...new Set(columns.flatMap((column) => [...column.keys()]))].map((label) => {
    const own = columns.map((column) => column.get(label));
    const differs = new Set(own.slice(compared).map((value) => JSON.stringify(value))).size > 1;
    return {label, values: own, differs, branches: branchesOf(own, compared)};
  });
}

/** @param {Json | undefined} value */
function textOf(value) {
  if (value === undefined) return '–';
  if (Array.isArray(value)) return value.map(String).join(', ');
  // A text such as "10" must not pass for the number.
  const isDeceptive = typeof value === 'string' && /^(true|false|[-\d.e+\s]*)$/.test(value);
  return typeof value === 'object' || isDeceptive ? JSON.stringify(value) : String(value);
}

/**
 * @param {Branch} branch
 * @returns {HTMLElement}
 */
function drawn({label, values, differs, branches}) {
  const className = differs ? 'field differs' : 'field';
  const title = el('span', {}, differs && el('b', {title: 'Differs'}, '≠ '), name(label));
  if (!branches.length) return keyed(label, el('div', {className}, title, ...values.map((value) => name(textOf(value)))));
  return keyed(label, el('details', {open: differs || values.length === 1}, el('summary', {className}, title), ...branches.map(drawn)));
}

/**
 * Two states are compared with each other, and one with the design.
 * @param {Inspected} thing
 */
function rootOf({design, sides}) {
  const values = [...design ? [design] : [], ...sides.map((side) => side.fields ?? undefined)];
  return branchesOf(values, design && sides.length > 1 ? 1 : 0);
}

/**
 * @param {Inspected} thing
 * @param {string[]} titles One for each of its sides.
 */
export function tree(thing, titles) {
  const headings = [...thing.design ? ['Design'] : [], ...titles];
  return el('div', {className: 'tree'},
    el('div', {className: 'field faint'}, el('span'), ...headings.map((heading) => name(heading))),
    ...rootOf(thing).map(drawn));
}

/**
 * Tells a thing's differences in a line.
 * @param {Inspected} thing
 */
export function summedUp(thing) {
  const isCompared = Boolean(thing.design) || thing.sides.length > 1;
  /**
   * @param {Branch} branch
   * @returns {string[]}
   */
  function told({label, values, differs, branches}) {
    if (isCompared && !differs || label === 'at') return [];
    if (branches.length) return branches.flatMap(told);
    return [`${words(label)} ${values.slice(-thing.sides.length).map(textOf).join(' → ')}`.slice(0, 80)];
  }
  const all = rootOf(thing).flatMap(told);
  return all.slice(0, MAX_SUMMED_UP).join(' · ') + (all.length > MAX_SUMMED_UP ? ' …' : '');
}
