// The Slots panel: a world's slots, what one holds, and where two differ.
import {ask, of, pages} from './api.js';
import {button, byId, el, failIn, fill, heading, hint, name, option, row, spacer, visible} from './dom.js';
import {entries, entry, reveal} from './entries.js';
import {travel} from './timeline.js';
import * as view from './view.js';
import {count, counted, exactTime, place, words} from './wording.js';
/** @import {Slot, State, StateRecord} from './schema.js' */

/** @typedef {{list: string, level: string, owner: string, record: StateRecord, side: string}} Line */
/** @typedef {{lines: Line[], last: boolean}} Stretch */

const LINES_A_PAGE = 25;
/** In against: compare with the world as it is. No slot's name holds a control character. */
const PRESENT = '\n';
/** @type {Record<string, string>} */
const GLYPH_OF_LIST = {
  removed: 'removed', changed: 'moved', added: 'added', unmatched: 'unmatched', instances: 'design', actors: 'actor', areas: 'areas', triggers: 'triggers',
};

/**
 * Yields the records of every list in a state, whatever their kind.
 * @param {object} holder A state, or a level or a component of one.
 * @param {string} side
 * @returns {Generator<Line>}
 */
function* linesOf(holder, side, level = '', owner = '') {
  for (const [list, records] of Object.entries(holder)) {
    if (!Array.isArray(records) || list === 'issues') continue;
    for (const record of records) {
      if (list === 'levels') yield* linesOf(record, side, record.level);
      else if (list === 'components') yield* linesOf(record, side, level, record.mesh ?? record.component);
      else yield {list, level, owner, record, side};
    }
  }
}

/**
 * @param {string} world
 * @param {string} slot
 * @param {string} against
 * @returns {AsyncGenerator<Stretch>}
 */
async function* load(world, slot, against) {
  if (!against) {
    for await (const state of pages(of(world, 'state'), {slot})) yield {lines: [...linesOf(state, '')], last: !state.next};
    return;
  }
  /** @type {{only_a: State, only_b: State}} */
  const difference = await ask(of(world, 'compare'), {query: {a: slot, b: against === PRESENT ? '' : against}});
  const other = against === PRESENT ? 'only now' : `only in ${against}`;
  yield {lines: [...linesOf(difference.only_a, `only in ${slot}`), ...linesOf(difference.only_b, other)], last: true};
}

/** @param {Line} line */
function listed({list, level, owner, record, side}) {
  const {at, actor, name: own, trigger, key, ...rest} = record;
  const parts = Object.entries(rest).map(([part, value]) => (value === true ? words(part) : `${words(part)} ${JSON.stringify(value).slice(0, 200)}`));
  const detail = [level, at && place(at), ...parts].filter(Boolean).join(' · ');
  return entry(record.destroyed ? 'destroyed' : record.spawned ? 'spawned' : GLYPH_OF_LIST[list],
    [name(owner || actor || own || trigger || key || ''), ` · ${words(list)} `, side && name(side, 'badge')], [name(detail)], () => reveal(level, at));
}

/** @type {{key: string, lines: Line[], rest: AsyncGenerator<Stretch> | null}} What has been read of the slot being inspected. */
let reading = {key: '', lines: [], rest: null};

/** @param {{world: string, slot: string, against: string, page: number}} wanted */
async function inspect({world, slot, against, page}) {
  if (!slot) return fill(byId('inspector'));
  const key = JSON.stringify([world, slot, against]);
  if (reading.key !== key) {
    reading = {key, lines: [], rest: load(world, slot, against)};
    fill(byId('inspector'), hint('Reading…'));
  }
  while (reading.rest && reading.lines.length <= page * LINES_A_PAGE) {
    const {value: {lines, last}} = await reading.rest.next();
    reading.lines = reading.lines.concat(lines);
    if (last) reading.rest = null;
  }
  const total = reading.lines.length, first = (page - 1) * LINES_A_PAGE;
  const lines = reading.lines.slice(first, first + LINES_A_PAGE);
  const title = heading(against ? 'Where they differ' : 'What it holds');
  if (!total) return fill(byId('inspector'), title, hint(against ? 'Their records are the same.' : 'Nothing differs from the design.'));
  fill(byId('inspector'), title,
    row(el('span', {className: 'faint'}, `${count(Math.min(first + 1, total))} to ${count(Math.min(first + LINES_A_PAGE, total))} of ${count(total)}${reading.rest ? ' or more' : ''}`), spacer(),
      Object.assign(button('Previous', () => view.set({page: page - 1})), {disabled: page === 1}),
      Object.assign(button('Next', () => view.set({page: page + 1})), {disabled: first + LINES_A_PAGE >= total})),
    entries(lines.map(listed)));
}

/**
 * @param {Slot} slot
 * @param {Slot[] | null} others What it can be compared with, if it is the one being inspected.
 */
function card(slot, others) {
  const counts = Object.entries(slot.counts ?? {}).map(([kind, n]) => (kind === 'actors' ? counted(n, 'actor') : `${count(n)} ${kind}`)).join(', ');
  const against = el('select', {id: 'against', onchange: () => view.set({against: against.value, page: null})},
    option('', 'nothing'), option(PRESENT, 'the world now'), ...(others ?? []).map((other) => option(other.slot)));
  against.value = view.get('against');
  return el('article', {className: 'card', ariaCurrent: String(Boolean(others))},
    row(el('h3', {}, name(slot.slot)), spacer(), el('span', {className: 'badge'}, slot.kind ?? 'manual')),
    el('p', {}, slot.location && `${visible(slot.location)} · `, counts || 'As designed'),
    el('p', {className: 'faint'}, `${exactTime(slot.time)} · seq ${count(slot.seq)}`),
    slot.mends ? hint(`${counted(slot.mends, 'mend')} by support, which the map leaves out.`) : null,
    row(button(others ? 'All slots' : 'Inspect', () => view.set({slot: others ? null : slot.slot, against: null, page: null})),
      button('Show on the map', () => travel(Number(slot.seq)))),
    others && el('label', {className: 'row'}, 'Compare with', against));
}

/**
 * @param {{world: string, chosen: string}} wanted
 * @param {AbortSignal} signal
 */
async function showSlots({world, chosen}, signal) {
  /** @type {Slot[]} */
  const slots = [];
  for await (const page of /** @type {AsyncGenerator<{slots?: Slot[], next?: string}>} */ (pages(of(world, 'slots'), {}, signal))) slots.push(...page.slots ?? []);
  slots.sort((a, b) => Number(b.seq) - Number(a.seq));
  const slot = slots.find((one) => one.slot === chosen);
  if (slot) fill(byId('slot-list'), card(slot, slots.filter((other) => other !== slot)));
  else fill(byId('slot-list'), heading('Slots, newest first'), ...slots.map((one) => card(one, null)), !slots.length && hint('This world has no slots.'));
}

export function startSlots() {
  const open = () => view.tab() === 'slots' && view.world();
  const forget = () => {
    reading.key = '';
  };
  view.watch(() => !open(), forget);
  view.watch(() => open() && {world: view.world(), chosen: view.get('slot'), against: view.get('against')}, showSlots, failIn(byId('slot-list')));
  view.watch(() => open() && {world: view.world(), slot: view.get('slot'), against: view.get('against'), page: Math.max(1, parseInt(view.get('page'), 10) || 1)},
    inspect, (error) => {
      forget();
      failIn(byId('inspector'))(error);
    });
}
