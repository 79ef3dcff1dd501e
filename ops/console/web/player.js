// The Player panel: one player's record, and where they have been active.
import {ask, of} from './api.js';
import {button, byId, failIn, field, fill, heading, hint, keyed, name, onSubmit, row} from './dom.js';
import {entries, entry, reveal} from './entries.js';
import {offerSuggestions, typedName} from './filter-bar.js';
import {nameToday, placesVersion} from './places.js';
import {beginRepair} from './revert.js';
import {tree} from './tree.js';
import * as view from './view.js';
import {count, counted, exactTime} from './wording.js';
/** @import {Fields} from './schema.js' */

/** @typedef {{level: string, events: number, first: string, last: string, at?: number[]}} Stay */

const MAX_LISTED = 50;

/** The player's stays so far, the latest first, which a live view only adds to. */
let known = {question: '', through: 0, cut: false, stays: /** @type {Stay[]} */ ([])};

/**
 * Joins the stays in one level, whatever it was called.
 * @param {Stay[]} stays The latest first.
 */
const joined = (stays) => [...Map.groupBy(stays, ({level}) => nameToday(level))].map(([level, own]) => ({
  level,
  events: own.reduce((sum, stay) => sum + stay.events, 0),
  first: own[own.length - 1].first,
  last: own[0].last,
  at: own.find((stay) => stay.at)?.at,
}));

/** @param {Stay} stay */
const listed = ({level, events, first, last, at}) => keyed(level, entry(undefined,
  [name(level || 'The whole world'), ` · ${counted(events, 'event')}`],
  [first === last ? exactTime(last) : `${exactTime(first)} to ${exactTime(last)}`],
  () => reveal(level, at)));

/** @param {{world: string, player: string, head: number}} wanted */
async function showActivity({world, player, head}) {
  if (!player) return fill(byId('activity'), hint("Give a name, or press one on History's cards."));
  const question = JSON.stringify([world, player]);
  if (question !== known.question) known = {question, through: 0, cut: false, stays: []};
  /** @type {{stays: Stay[], cut: boolean}} */
  const news = await ask(of(world, 'whereabouts'), {query: {player, after: known.through || '', through: head}});
  known = {question, through: head, cut: known.cut || news.cut, stays: joined([...news.stays, ...known.stays])};
  const {stays, cut} = known;
  const only = {player, 'not-player': null, levels: 'all'};
  fill(byId('activity'),
    heading('Where they have been active, latest first'),
    row(
      button('History', () => view.set({...only, tab: 'history'})),
      button('Heat map', () => view.set({...only, heat: 'on'})),
      button('Roll back…', () => view.set({...only, ...beginRepair('rollback'), at: null}))),
    stays.length ? entries(stays.slice(0, MAX_LISTED).map(listed)) : hint('The kept history has no event of this player.'),
    stays.length > MAX_LISTED && hint(`They were in ${counted(stays.length - MAX_LISTED, 'more level')} before these.`),
    cut && hint('Their oldest events are left out.'));
}

/** @param {{world: string, player: string, at: string}} wanted */
async function showRecord({world, player, at}) {
  if (!player) return fill(byId('player-record'));
  /** @type {{seq: string, players?: Fields[]}} */
  const state = await ask(of(world, 'state'), {body: {players: [player], at_seq: at || undefined, without_game_records: true}});
  const fields = {...state.players?.[0]};
  delete fields.player;
  const record = {kind: 'player', name: player, design: null, sides: [{has_record: true, fields}]};
  fill(byId('player-record'),
    heading(`Their record at seq ${count(state.seq)}`),
    Object.keys(fields).length ? tree(record, ['Value']) : hint('The world keeps nothing for this player.'));
}

export function startPlayer() {
  const input = field('player-name');
  input.onfocus = () => offerSuggestions('player');
  onSubmit('find-player', () => view.set({of: typedName('player', input.value)}));
  view.watch(() => [view.get('of')], ([player]) => {
    input.value = player;
  });
  const select = () => view.tab() === 'player' && view.world() &&
    {world: view.world(), player: view.get('of'), at: view.get('at'), head: view.known.head, places: placesVersion()};
  view.watch(select, showRecord, failIn(byId('player-record')));
  view.watch(select, showActivity, failIn(byId('activity')));
}
