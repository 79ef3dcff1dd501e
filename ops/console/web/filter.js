// The filter: its terms in the link, and the message that they make.
import * as view from './view.js';
import {length, parseTime, place, time} from './wording.js';
/** @import {Filter, Shape} from './schema.js' */

/** @typedef {{trait: string, negated: boolean, value: string}} Term */

/** A box on the map reaches as high and low as a place can be. */
const FULL_HEIGHT = 1e13;

/**
 * Each trait with its list in a Selection. A time has none, and can't be negated.
 * @type {Record<string, {list?: string, example: string}>}
 */
export const TRAITS = {
  player: {list: 'players', example: 'A player'},
  shard: {list: 'shards', example: 'A shard'},
  type: {list: 'types', example: 'instance_removed'},
  mesh: {list: 'meshes', example: 'A mesh'},
  area: {list: 'areas', example: "An area's name"},
  near: {list: 'shapes', example: 'x, y, z, radius in cm'},
  box: {list: 'shapes', example: 'x1, y1, x2, y2 in cm'},
  since: {example: '2026-03-01 14:00, or 2h ago'},
  until: {example: '2026-03-01 14:00, or 2h ago'},
};

/** The settings of a link that are no terms. */
const OTHER_SETTINGS = ['world', 'level', 'at', 'camera', 'tab', 'hide', 'heat', 'levels', 'story', 'undo', 'force', 'slot', 'against', 'page'];

/** @param {Term} term */
const settingOf = ({trait, negated}) => (negated ? `not-${trait}` : trait);

/** @returns {Term[]} Those of the link, sound or not. */
export const terms = () => view.entries().filter(([setting]) => !OTHER_SETTINGS.includes(setting))
  .map(([setting, value]) => ({trait: setting.replace(/^not-/, ''), negated: setting.startsWith('not-'), value}));

/**
 * @param {Term} term A near or a box.
 * @returns {Shape}
 */
export function shapeOf({trait, value}) {
  const numbers = value.split(',').map((text) => (text.trim() ? Number(text) : NaN));
  if (numbers.length !== 4 || !numbers.every(Number.isFinite)) throw new Error(`${trait}: "${value}" is not four numbers. Write ${TRAITS[trait].example}.`);
  if (trait === 'near') return {sphere: {center: numbers.slice(0, 3), radius: numbers[3]}};
  const [x1, y1, x2, y2] = numbers;
  return {box: {center: [(x1 + x2) / 2, (y1 + y2) / 2, 0], extent: [Math.abs(x2 - x1) / 2, Math.abs(y2 - y1) / 2, FULL_HEIGHT]}};
}

/**
 * Returns the link's filter. It throws for a term that it doesn't know, since leaving one out would widen a rollback.
 * @returns {Filter}
 */
export function filter() {
  /** @type {Filter} */
  const result = {only: view.get('levels') === 'all' || !view.get('level') ? {} : {levels: [view.get('level')]}, except: {}};
  for (const term of terms()) {
    const {trait, negated, value} = term;
    const list = TRAITS[trait]?.list;
    if (list) {
      (result[negated ? 'except' : 'only'][list] ??= []).push(list === 'shapes' ? shapeOf(term) : value);
    } else if ((trait === 'since' || trait === 'until') && !negated) {
      result[trait] = parseTime(value);
    } else {
      throw new Error(`There is no filter "${settingOf(term)}". Remove it, and use ${Object.keys(TRAITS).join(', ')}.`);
    }
  }
  return result;
}

/** @param {Term} term */
export function describe(term) {
  try {
    if (term.trait === 'since' || term.trait === 'until') return time(parseTime(term.value));
    if (TRAITS[term.trait]?.list !== 'shapes') return term.value;
    const {box, sphere} = shapeOf(term);
    return sphere ? `${length(sphere.radius ?? 0)} of ${place(sphere.center)}` : (box?.extent ?? []).slice(0, 2).map((half) => length(2 * half)).join(' × ');
  } catch {
    return term.value; // The panels say what is wrong with it.
  }
}

/** @param {Term} term */
export const without = (term) => ({[settingOf(term)]: view.getAll(settingOf(term)).filter((value) => value !== term.value)});

/** @param {Term} term */
export function including(term) {
  const {list} = TRAITS[term.trait];
  if (!list) return {[term.trait]: parseTime(term.value)};
  if (list === 'shapes') shapeOf(term);
  return {[settingOf(term)]: [...without(term)[settingOf(term)], term.value]};
}
