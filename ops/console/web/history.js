// The History panel: who did what, of the events that the filter picks.
import {ask, of, pages} from './api.js';
import {button, byId, complain, el, failIn, fill, heading, hint, keyed, name, row, spacer} from './dom.js';
import {GLYPH_OF_TYPE, entries, eventEntry} from './entries.js';
import {suggestions} from './filter-bar.js';
import {reading} from './filter.js';
import {icon} from './glyphs.js';
import {beginRepair} from './revert.js';
import {theme} from './theme.js';
import {travel} from './timeline.js';
import * as view from './view.js';
import {count, counted, countedEvents, exactTime} from './wording.js';
/** @import {Filter, Found, LogEvent, TallyRow} from './schema.js' */

/** @typedef {{world: string, filter: Filter, design: string, narrowed: boolean, hasPlace: boolean}} Question */
/** @typedef {{player: string, events: number, types: Map<string, number>, first: TallyRow, last: TallyRow}} Doer */

/** Without a filter, only so many of the latest events are tallied. */
const OVERVIEW_EVENTS = 50_000;
const MAX_DOERS = 20;
const EVENTS_A_PAGE = 30;

/**
 * @param {Map<string, Doer>} doers
 * @param {TallyRow} tallied
 */
function addRow(doers, tallied) {
  if (!tallied.player) return;
  const doer = doers.get(tallied.player) ?? {player: tallied.player, events: 0, types: new Map(), first: tallied, last: tallied};
  doer.events += Number(tallied.events);
  doer.types.set(tallied.type, (doer.types.get(tallied.type) ?? 0) + Number(tallied.events));
  if (Number(tallied.first_seq) < Number(doer.first.first_seq)) doer.first = tallied;
  if (Number(tallied.last_seq) > Number(doer.last.last_seq)) doer.last = tallied;
  doers.set(doer.player, doer);
}

/** @param {Doer} doer */
function card({player, events, types, first, last}) {
  const [from, to] = [exactTime(first.first_time), exactTime(last.last_time)];
  const open = () => view.set({tab: 'player', of: player});
  return keyed(player, el('article', {className: 'card'},
    row(el('h3', {}, el('button', {type: 'button', className: 'link', title: "The player's page", onclick: open}, name(player.replace(/^ | $/g, '␣')))), spacer(), el('span', {className: 'badge'}, counted(events, 'event'))),
    row(...[...types].map(([type, n]) => el('span', {className: 'check'}, icon(GLYPH_OF_TYPE[type]), countedEvents(n, type)))),
    el('p', {className: 'faint'}, from === to ? to : `${from} to ${to}`),
    row(
      button('Before', () => travel(Number(first.first_seq) - 1)),
      button('After', () => travel(Number(last.last_seq))),
      button('Only', () => view.set({player})),
      spacer(),
      button('Roll back…', () => view.set({player, ...beginRepair('rollback'), at: null})))));
}

/** The tally so far, which a live view only adds to. */
let tally = {question: '', through: 0, cut: false, doers: /** @type {Map<string, Doer>} */ (new Map())};

/**
 * @param {Question} question
 * @param {() => boolean} outdated
 */
async function showDoers(question, outdated) {
  const key = JSON.stringify(question);
  if (tally.question !== key) {
    const through = question.narrowed ? 0 : Math.max(0, view.known.head - OVERVIEW_EVENTS);
    tally = {question: key, through, cut: through > 0, doers: new Map()};
    fill(byId('who'), heading('Who did what'), hint('Counting…'));
  }
  /** @type {Found[]} */
  const found = [];
  for await (const page of pages(of(question.world, 'find'), {filter: question.filter, count: true, after: tally.through, without_warnings: true})) {
    if (outdated()) return;
    found.push(page);
  }
  for (const tallied of found.flatMap((page) => page.tally?.rows ?? [])) addRow(tally.doers, tallied);
  tally.through = Number(found.at(-1)?.through ?? tally.through);

  const doers = [...tally.doers.values()].sort((a, b) => b.events - a.events);
  suggestions.player = doers.map((doer) => doer.player);
  fill(byId('who'),
    !question.narrowed && hint('Click anything on the map for its story. Hold Shift and drag to see who did what there.'),
    question.hasPlace && row(button('Put this place back…', () => view.set(beginRepair('revert')))),
    heading(tally.cut ? `Who did what, in the latest ${count(OVERVIEW_EVENTS)} events` : 'Who did what'),
    ...doers.slice(0, MAX_DOERS).map(card),
    doers.length > MAX_DOERS && hint(`${counted(doers.length - MAX_DOERS, 'more player')} did less. Narrow the filter to see them.`),
    !doers.length && hint("The kept history has no player's event that this filter picks."));
}

/** The question whose older events are being read: live updates leave that list alone. */
let browsing = '';

/**
 * @param {Question} question
 * @param {() => boolean} outdated
 * @param {string} page
 */
async function showEvents(question, outdated, page = '') {
  if (!page && browsing === JSON.stringify(question)) return;
  browsing = page && JSON.stringify(question);
  /** @type {LogEvent[]} */
  const events = [];
  /** @type {string[]} */
  const warnings = [];
  let next = page;
  do {
    /** @type {Found} */
    const found = await ask(of(question.world, 'find'), {body: {filter: question.filter, newest_first: true, limit: EVENTS_A_PAGE, page: next}});
    if (outdated()) return;
    // These only tell a watcher of a move, which has its own event.
    events.push(...(found.events ?? []).filter((event) => !event.records_dropped?.moved));
    warnings.push(...(found.warnings ?? []).map(({message}) => message));
    next = found.next ?? '';
  } while (next && !events.length);
  suggestions.shard = new Set(events.flatMap((event) => event.shard ?? []));
  const newest = () => {
    browsing = '';
    showEvents(question, outdated).catch(complain);
  };
  fill(byId('events'), heading('Events, newest first'), ...warnings.map((text) => el('p', {className: 'faint'}, name(`Warning: ${text}`))),
    events.length ? entries(events.map(eventEntry)) : hint('None.'),
    row(page && button('Newest', newest), next && button('Older', () => showEvents(question, outdated, next).catch(complain))));
}

export function startHistory() {
  function asked() {
    const read = reading();
    if (!read) return null;
    const hasPlace = read.terms.some(({trait, shape, negated}) => (shape || trait === 'area') && !negated);
    return {world: view.world(), filter: read.filter, design: view.known.design, narrowed: read.terms.length > 0, hasPlace};
  }
  const select = () => {
    const question = view.tab() === 'history' && asked();
    return question && {question, head: view.known.head, theme: theme()};
  };
  // A new head must not stop a count, or a busy world's would never end.
  /** @param {Question} question */
  const outdated = (question) => () => JSON.stringify(asked()) !== JSON.stringify(question);
  view.watch(select, ({question}) => showDoers(question, outdated(question)), failIn(byId('who')));
  view.watch(select, ({question}) => showEvents(question, outdated(question)), () => fill(byId('events')));
}
