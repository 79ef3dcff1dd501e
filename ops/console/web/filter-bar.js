// The bar in which terms are added to the filter, negated and removed.
import {byId, el, field, fill, keyed, name, onSubmit, option} from './dom.js';
import {TRAITS, add, describe, including, isTime, terms, without} from './filter.js';
import * as view from './view.js';

/** @type {Record<string, Iterable<string>>} Values to offer for a trait; other parts add those that they come across. */
export const suggestions = {
  type: ['instance_removed', 'instance_changed', 'instance_added', 'instances_regrown', 'actor_spawned', 'actor_changed', 'actor_destroyed'],
};

/** @param {string} trait */
export const offerSuggestions = (trait) => fill(byId('suggestions'), ...[...suggestions[trait] ?? []].slice(0, 200).map((text) => option(text)));

/**
 * Takes off the spaces that a paste brings along, unless a name is known to have them.
 * @param {string} trait
 * @param {string} text
 */
export const typedName = (trait, text) => ([...suggestions[trait] ?? []].includes(text) ? text : text.trim());

/** @param {import('./schema.js').Term} term */
function chip(term) {
  const negate = () => view.set({...without(term), ...including({...term, negated: !term.negated})});
  return keyed(`${term.trait} ${term.value}`, el('li', {className: term.negated ? 'term negated' : 'term'},
    name(term.trait),
    Object.hasOwn(TRAITS, term.trait) && !isTime(term.trait) && el('button', {type: 'button', title: 'Negate', onclick: negate}, term.negated ? 'is not' : 'is'),
    name(describe(term)),
    el('button', {type: 'button', ariaLabel: `Remove the ${term.trait} term`, onclick: () => view.set(without(term))}, '×')));
}

export function startFilterBar() {
  const [trait, sense, value, allLevels] = ['trait', 'sense', 'term', 'all-levels'].map(field);
  fill(trait, ...Object.keys(TRAITS).map((key) => option(key)));
  const offer = () => {
    value.placeholder = TRAITS[trait.value];
    sense.hidden = isTime(trait.value);
    offerSuggestions(trait.value);
  };
  trait.onchange = value.onfocus = offer;
  offer();

  onSubmit('add-term', async () => {
    const text = value.value;
    await add({trait: trait.value, negated: !sense.hidden && sense.value === 'not', value: typedName(trait.value, text)});
    if (value.value === text) value.value = '';
  });
  allLevels.onchange = () => view.set({levels: allLevels.checked ? 'all' : null, done: null});
  view.watch(() => ({all: view.get('levels') === 'all', list: terms()}), ({all, list}) => {
    allLevels.checked = all;
    fill(byId('terms'), ...list.map(chip), !list.length && el('li', {className: 'faint'}, 'No filter'));
  });
}
