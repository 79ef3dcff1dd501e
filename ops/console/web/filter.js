// The filter: its terms in the link, and what the service reads them as.
import {ask} from './api.js';
import {isSettled} from './places.js';
import * as view from './view.js';
import {exactTime, length, place} from './wording.js';
/** @import {Question, Reading, Term} from './schema.js' */

const TIME_EXAMPLE = '2026-03-01 14:00, or 2h ago';

/** @type {Record<string, string>} An example of each trait's value. */
export const TRAITS = {
  player: 'A player',
  shard: 'A shard',
  type: 'instance_removed',
  mesh: 'A mesh',
  actor: 'An actor',
  class: "An actor's class",
  area: "An area's name",
  near: 'x, y, radius in cm',
  box: 'x1, y1, x2, y2 in cm',
  since: TIME_EXAMPLE,
  until: TIME_EXAMPLE,
};

/** The settings of a link that are no terms. */
const OTHER_SETTINGS = [
  'world', 'map', 'level', 'at', 'camera', 'tab', 'hide', 'heat', 'levels', 'story', 'mode', 'to', 'undo', 'done', 'force', 'slot', 'against', 'page', 'of',
];

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** @param {string} trait A time is given once, and can't be negated. */
export const isTime = (trait) => trait === 'since' || trait === 'until';

/** @param {Term} term */
const settingOf = ({trait, negated}) => (negated ? `not-${trait}` : trait);

/** @returns {Question} With the link's terms, sound or not. */
export const question = () => ({
  ...view.scope(),
  all_levels: view.get('levels') === 'all',
  terms: view.entries().filter(([setting]) => !OTHER_SETTINGS.includes(setting))
    .map(([setting, value]) => ({trait: setting.replace(/^not-/, ''), negated: setting.startsWith('not-'), value})),
  zone,
});

/** @type {{asked: string, answer: Reading | null}} */
let read = {asked: '', answer: null};

const current = () => (read.asked === JSON.stringify(question()) ? read.answer : null);

/** Returns the link's terms, each place with its shape once the service has read that. */
export const terms = () => current()?.terms ?? question().terms;

/** Returns what the link's filter means, or null until that is known. It throws for a link that can't be used. */
export function reading() {
  view.isOn('force');
  view.isOn('heat');
  view.choice('levels', ['shown', 'all']);
  const answer = isSettled() ? current() : null;
  if (answer?.error) throw new Error(answer.error);
  return answer;
}

/** @param {Term} term */
export function describe({trait, value, shape}) {
  if (isTime(trait) && !Number.isNaN(Date.parse(value))) return exactTime(value);
  const round = shape?.sphere ?? shape?.capsule;
  if (round) return `${length(round.radius ?? 0)} of ${place(round.center.slice(0, shape?.sphere ? 3 : 2))}`;
  return shape?.box?.extent?.slice(0, 2).map((half) => length(2 * half)).join(' × ') ?? value;
}

/** @param {Term} term */
export const without = (term) => ({[settingOf(term)]: view.getAll(settingOf(term)).filter((value) => value !== term.value), done: null});

/** @param {Term} term */
export function including(term) {
  const others = isTime(term.trait) ? [] : view.getAll(settingOf(term)).filter((value) => value !== term.value);
  return {[settingOf(term)]: [...others, term.value], done: null};
}

/**
 * Adds a term that was typed, unless the service refuses it.
 * @param {Term} term
 */
export async function add(term) {
  /** @type {Reading} */
  const answer = await ask('terms', {body: {terms: [term], zone}});
  if (answer.error) throw new Error(answer.error);
  view.set(including(answer.terms[0]));
}

export function startFilter() {
  view.watch(question, async (asked, signal) => {
    /** @type {Reading} */
    const answer = await ask('terms', {body: asked, signal});
    // A time such as "2h ago" becomes an instant, so that the link means the same later.
    const relative = answer.error ? undefined : answer.terms.find((term, i) => term.value !== asked.terms[i].value);
    read = {asked: JSON.stringify(asked), answer};
    view.set(relative ? {[relative.trait]: relative.value} : {}, {transient: true});
  });
  view.watch(reading, () => {});
}
