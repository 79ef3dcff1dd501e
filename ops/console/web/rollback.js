// The Repair panel: the preview of a rollback, a revert or an undo, and what came of applying it.
import {ask, of} from './api.js';
import {Cloud} from './cloud.js';
import {offerToApply, startConfirm, suspend, withdraw, wordsFor} from './confirm.js';
import {button, byId, el, failure, fill, heading, hint, name, row, spacer} from './dom.js';
import {entries, entry, reveal} from './entries.js';
import {question, reading} from './filter.js';
import {isShown} from './places.js';
import {isRevert} from './revert.js';
import {change} from './scene.js';
import * as view from './view.js';
import {count, counted, place, words} from './wording.js';
import {refreshSoon} from './worlds.js';
/** @import {Offer} from './confirm.js' */
/** @import {Repair, RepairRequest, RollbackEntry, ValueChange} from './schema.js' */

const MAX_LISTED = 50;

/** Rises with each preview that the user asks for anew. */
let attempt = 0;
/** The repair that the outcome tells of. */
let told = '';

function previewAgain() {
  attempt++;
  view.set({done: null});
}

/** @returns {RepairRequest | string} A text says what is missing. */
function requested() {
  const force = view.isOn('force');
  if (view.get('undo')) return {...question(), undo: view.get('undo'), force};
  if (isRevert()) {
    return view.get('to') ? {...question(), to: view.get('to'), force} : 'Drag a box on the map, and give the moment to put it back to.';
  }
  return question().terms.length ? {...question(), force} : 'A rollback needs a filter, or it would undo all that is shown. Add a player or drag a box first.';
}

/** @param {ValueChange} value */
function changedValue({field, name: own, now, becomes}) {
  const [before, after] = [now, becomes].map((value) => (value === undefined ? 'none' : JSON.stringify(value).slice(0, 120)));
  return name(` · ${own ?? words(field)} ${before} → ${after}`);
}

/**
 * @param {RollbackEntry} thing
 * @param {string} glyph
 */
function listed(thing, glyph) {
  const subject = name(thing.mesh ?? thing.parameter ?? thing.game_record ?? (thing.of_player && `The record of ${thing.of_player}`) ?? thing.area ?? thing.trigger ?? thing.actor ?? thing.instance?.component ?? thing.level ?? '');
  const where = name([thing.level, thing.at && place(thing.at), thing.to_level && `to ${thing.to_level}`].filter(Boolean).join(' · ') || 'The whole world');
  const cause = thing.seq ? [' · ', name(thing.player ?? 'the service', 'player'), ` · ${words(thing.type)} · seq ${count(thing.seq)}`] : [];
  const turn = glyph === 'restored' && thing.now !== thing.becomes && ` · ${words(thing.now)} → ${words(thing.becomes)}`;
  const why = thing.why && name(` · ${thing.why}`);
  return entry(glyph, [subject, turn], [where, ...cause, ...(thing.values ?? []).map(changedValue), why], () => reveal(thing.level, thing.at));
}

/**
 * @param {string} title
 * @param {string} glyph
 * @param {RollbackEntry[]} things
 */
const section = (title, glyph, things = [], total = '0') => (things.length ? [
  heading(title),
  entries(things.slice(0, MAX_LISTED).map((thing) => listed(thing, glyph))),
  Number(total) > MAX_LISTED && hint(`The list shows ${Math.min(things.length, MAX_LISTED)} of ${count(total)}, and the map up to ${count(things.length)}.`),
] : []);

/** @param {Repair} preview */
const remarks = ({repair, outside, unused}) => [
  ...(repair.warnings ?? []).map(({message}) => el('p', {className: 'hint'}, name(`Warning: ${message}`))),
  unused && hint(`A revert goes by place alone, whoever changed it. It does not use ${unused.join(' or ')}.`),
  outside > 0 && el('div', {className: 'hint'},
    el('p', {}, `Left out: ${counted(outside, 'event')} in other levels, or in the records of players and of the world.`),
    button('Take those too', () => view.set({levels: 'all'}))),
];

function clearPreview() {
  change({preview: {}, previewed: {}});
  fill(byId('listing'));
}

/**
 * @param {{world: string, done: string, request: RepairRequest | string}} wanted
 * @param {AbortSignal} signal
 */
async function showPreview({world, done, request}, signal) {
  const panel = byId('summary');
  clearPreview();
  if (!done || done !== told) fill(byId('outcome'));
  if (done || typeof request === 'string') {
    withdraw();
    return fill(panel, done ? row(button('New preview', previewAgain)) : hint(String(request)));
  }
  suspend();
  if (byId('confirm').hidden) fill(panel, hint('Working out the preview…'));
  /** @type {Repair} */
  const preview = await ask(of(world, 'repair'), {body: request, signal});
  const {repair} = preview;
  /** @param {RollbackEntry[]} things */
  const cloudOf = (things = []) => Cloud.of(things.flatMap(({level, at}) => (level && at && isShown(level) ? [at] : [])));
  change({
    preview: {restored: cloudOf(repair.changes), conflict: cloudOf(repair.conflicts)},
    previewed: {restored: Number(repair.change_count ?? 0), conflict: Number(repair.conflict_count ?? 0)},
  });

  /**
   * @param {string | undefined} n
   * @param {string} label
   */
  const figure = (n, label) => el('p', {}, el('b', {}, count(n)), label);
  fill(panel,
    heading(request.undo ? 'Preview of an undo' : 'Preview: nothing has changed yet'),
    row(el('span', {className: 'faint'}, `As of seq ${count(repair.through)}`, preview.to && name(`, back to ${preview.to.replace('slot:', 'slot ').replace(/^\d+$/, 'seq $&')}`)), spacer(),
      button('Preview again', previewAgain), request.undo && button('Cancel', () => view.set({undo: null}))),
    el('div', {className: 'figures'}, !request.to && figure(repair.events, 'events'), figure(repair.change_count, 'to put back'), figure(repair.conflict_count, 'in conflict')),
    ...remarks(preview),
    !repair.change_count && hint('There is nothing to put back.'));
  offerToApply({world, request, preview});
  fill(byId('listing'),
    ...section(request.force ? 'Conflicts, overridden' : 'Conflicts, left alone', 'conflict', repair.conflicts, repair.conflict_count),
    ...section('Changes', 'restored', repair.changes, repair.change_count));
}

/** @param {HTMLElement} card */
function tell(card) {
  fill(byId('outcome'), card);
  byId('outcome').focus();
}

/**
 * @param {Offer} offer
 * @param {Repair} done
 */
function showOutcome({request}, {repair, applied}) {
  const issues = (repair.receipt?.issues ?? []).map((issue) => el('p', {}, name(issue.message)));
  const title = applied ? `${wordsFor(request).done} ${counted(applied, 'change')}` : 'Nothing was changed, and no repair is logged';
  if (repair.id) {
    told = repair.id;
    view.set({done: repair.id, undo: null, force: null, at: null});
    refreshSoon();
  }
  tell(el('div', {className: applied ? 'card good' : 'card bad'}, el('h3', {}, title), ...issues, issues.length > 0 && row(button('Preview again', previewAgain))));
}

/** @param {unknown} error */
const withWayOn = (error) => el('div', {}, failure(error), row(button('Preview again', previewAgain)));

export function startRollback() {
  const open = () => view.tab() === 'rollback' && view.world();
  startConfirm(showOutcome, (error) => tell(withWayOn(error)));
  view.watch(() => !open(), clearPreview);
  view.watch(() => open() && reading() && {world: view.world(), done: view.get('done'), request: requested(), attempt}, showPreview, (error) => {
    withdraw();
    clearPreview();
    fill(byId('summary'), failure(error), view.get('undo') && row(button('Cancel', () => view.set({undo: null}))));
  });
}
