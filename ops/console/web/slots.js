// The Slots panel: a world's slots, what one holds, and where two differ.
import {ask, of, pages} from './api.js';
import {button, byId, el, failIn, fill, heading, hint, keyed, name, option, row, spacer, visible} from './dom.js';
import {entries, reveal} from './entries.js';
import {reading} from './filter.js';
import {icon} from './glyphs.js';
import {theme} from './theme.js';
import {travel} from './timeline.js';
import {summedUp, tree} from './tree.js';
import * as view from './view.js';
import {count, counted, exactTime, place} from './wording.js';
/** @import {Inspected, RecordPage, Slot} from './schema.js' */

/** In against: compare with the world as it is. No slot's name holds a control character. */
const PRESENT = '\n';
/** @type {Record<string, string>} By an instance's standing, or another record's kind. */
const GLYPH_OF_RECORD = {
  removed: 'removed', changed: 'moved', added: 'added', unmatched: 'unmatched', actor: 'actor', area: 'areas', trigger: 'triggers',
};

/** @type {Slot[]} */
let slots = [];

/**
 * @param {Inspected} thing
 * @param {string[]} titles One for each of its sides.
 */
function listed(thing, titles) {
  const {kind, level, component, mesh, at, nth, sides} = thing;
  const {standing, fields} = sides.findLast((side) => side.has_record) ?? sides[0];
  const glyph = fields?.destroyed ? 'destroyed' : fields?.spawned ? 'spawned' : GLYPH_OF_RECORD[standing ?? kind];
  const holders = titles.filter((_, i) => sides[i].has_record);
  const title = [thing.name, component].filter(Boolean).join(' / ');
  const where = [level, mesh, at && place(at), nth && `nth ${nth}`, summedUp(thing)].filter(Boolean).join(' · ');
  return keyed(JSON.stringify([kind, level, title, mesh, at, nth]), el('li', {}, el('details', {},
    el('summary', {className: 'entry'}, icon(glyph), el('span', {},
      name(title), ` · ${[standing, kind].filter(Boolean).join(' ')} `,
      holders.length < titles.length && name(holders[0] === 'now' ? 'only now' : `only in ${holders[0]}`, 'badge'),
      el('small', {}, name(where)))),
    tree(thing, titles),
    at && row(button('Show on the map', () => reveal(level, at))))));
}

/** @param {{world: string, slot: string, against: string, page: string}} wanted */
async function inspect({world, slot, against, page}) {
  if (!slot) return fill(byId('inspector'));
  if (!byId('inspector').children.length) fill(byId('inspector'), hint('Reading…'));
  /** @type {RecordPage} */
  const answer = await ask(of(world, 'records'), {query: {slot, page, ...against && {against: against === PRESENT ? '' : against}}});
  const {seqs, total, first, records} = answer;
  const titles = [slot, against === PRESENT ? 'now' : against].filter(Boolean);
  const last = first + records.length - 1;
  fill(byId('inspector'),
    heading(against ? 'Where they differ' : 'What it holds'),
    el('p', {className: 'faint'}, name(titles.map((title, i) => `${title} at seq ${count(seqs[i])}`).join(', and '))),
    !total && hint(against ? 'Their records are the same.' : 'Nothing differs from the design.'),
    total > 0 && row(el('span', {className: 'faint'}, `${count(first)} to ${count(last)} of ${count(total)}`), spacer(),
      Object.assign(button('Previous', () => view.set({page: answer.page - 1})), {disabled: answer.page === 1}),
      Object.assign(button('Next', () => view.set({page: answer.page + 1})), {disabled: last >= total})),
    entries(records.map((thing) => listed(thing, titles))));
}

/**
 * @param {Slot} slot
 * @param {Slot[] | null} others What it can be compared with, if it is the one being inspected.
 */
function card(slot, others) {
  const counts = Object.entries(slot.counts ?? {}).map(([kind, n]) => (kind === 'actors' ? counted(n, 'actor') : `${count(n)} ${kind}`)).join(', ');
  /** @param {Event} event */
  const onchange = ({target}) => view.set({against: /** @type {HTMLSelectElement} */ (target).value, page: null});
  const against = el('select', {id: 'against', onchange},
    option('', 'nothing'), option(PRESENT, 'the world now'), ...(others ?? []).map((other) => option(other.slot)));
  against.value = view.get('against');
  return keyed(slot.slot, el('article', {className: 'card', ariaCurrent: String(Boolean(others))},
    row(el('h3', {}, name(slot.slot)), spacer(), el('span', {className: 'badge'}, slot.kind ?? 'manual')),
    el('p', {}, slot.location && `${visible(slot.location)} · `, counts || 'As designed'),
    el('p', {className: 'faint'}, `${exactTime(slot.time)} · seq ${count(slot.seq)}`),
    slot.mends ? hint(`${counted(slot.mends, 'mend')} by support, which the map leaves out.`) : null,
    row(button(others ? 'All slots' : 'Inspect', () => view.set({slot: others ? null : slot.slot, against: null, page: null})),
      button('Show on the map', () => travel(Number(slot.seq)))),
    others && el('label', {className: 'row'}, 'Compare with', against)));
}

/** @param {{world: string, chosen: string}} wanted */
async function showSlots({world, chosen}) {
  /** @type {Slot[]} */
  const found = [];
  for await (const page of /** @type {AsyncGenerator<{slots?: Slot[], next?: string}>} */ (pages(of(world, 'slots'), {}))) found.push(...page.slots ?? []);
  slots = found.sort((a, b) => Number(b.seq) - Number(a.seq));
  const slot = slots.find((one) => one.slot === chosen);
  if (slot) fill(byId('slot-list'), card(slot, slots.filter((other) => other !== slot)));
  else fill(byId('slot-list'), heading('Slots, newest first'), ...slots.map((one) => card(one, null)), !slots.length && hint('This world has no slots.'));
  view.notify();
}

/** @param {string} side A slot, or the present. Its records change only with what this returns, and with the design. */
function versionOf(side) {
  const slot = slots.find((one) => one.slot === side);
  return side === PRESENT ? view.known.head : [slot?.seq, slot?.mends];
}

export function startSlots() {
  const open = () => view.tab() === 'slots' && reading() && {world: view.world(), against: view.get('against'), theme: theme()};
  view.watch(() => {
    const shared = open();
    return shared && {...shared, chosen: view.get('slot'), head: view.known.head};
  }, showSlots, failIn(byId('slot-list')));
  view.watch(() => {
    const shared = open();
    const slot = view.get('slot');
    return shared && {...shared, slot, page: view.get('page'), versions: [slot, shared.against].map(versionOf), design: view.known.design};
  }, inspect, failIn(byId('inspector')));
}
