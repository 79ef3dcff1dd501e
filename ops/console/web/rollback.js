// The Rollback panel: a preview, its confirmation, and the rollbacks so far.
import {ask, of, pages} from './api.js';
import {Cloud} from './cloud.js';
import {button, byId, el, failIn, fill, heading, hint, name, row, spacer} from './dom.js';
import {bodyOf, entries, entry, reveal} from './entries.js';
import {filter, terms} from './filter.js';
import {change} from './scene.js';
import * as view from './view.js';
import {count, counted, exactTime, place, words} from './wording.js';
import {learnHead} from './worlds.js';
/** @import {Found, LogEvent, Rollback, RollbackEntry, RollbackRequest} from './schema.js' */

const MAX_LISTED = 50;
const MAX_ROLLBACKS = 10;

/** How many rollbacks this page has applied, and what it was asking when it applied the last. */
let applied = {count: 0, question: ''};

function ulid() {
  const random = crypto.getRandomValues(new Uint8Array(16));
  const digits = [...Date.now().toString(32).padStart(10, '0')].map((digit) => parseInt(digit, 32));
  return [...digits, ...random].map((value) => '0123456789ABCDEFGHJKMNPQRSTVWXYZ'[value % 32]).join('');
}

/** @returns {RollbackRequest | null} */
function requested() {
  const force = Boolean(view.get('force'));
  if (view.get('undo')) return {undo: view.get('undo'), force};
  return terms().length ? {filter: filter(), force} : null;
}

/**
 * @param {RollbackEntry} thing
 * @param {string} glyph
 */
function listed(thing, glyph) {
  const subject = name(thing.mesh ?? thing.parameter ?? thing.game_record ?? thing.of_player ?? thing.area ?? thing.trigger ?? thing.actor ?? thing.instance?.component ?? thing.level);
  const detail = thing.seq ? [name(thing.player ?? 'the service', 'player'), ` · ${words(thing.type)} · seq ${count(thing.seq)}`] : [thing.at && place(thing.at)];
  const turn = glyph === 'restored' && thing.now && thing.becomes && ` · ${words(thing.now)} → ${words(thing.becomes)}`;
  const why = thing.why && name(` · ${thing.why}`);
  return entry(glyph, [subject, turn], [...detail, why], () => reveal(thing.level, thing.at));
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

/**
 * @param {string} world
 * @param {RollbackRequest} request
 * @param {Rollback} preview
 */
function confirmation(world, request, preview) {
  // One id for the preview, so that pressing again after a lost answer applies nothing twice.
  const id = ulid();
  const operator = el('input', {id: 'operator', required: true, value: localStorage.operator ?? ''});
  const reason = el('input', {id: 'reason', required: true, placeholder: 'A ticket, and why', autocomplete: 'off'});
  const apply = el('button', {id: 'apply', className: 'primary'}, `${request.undo ? 'Undo' : 'Roll back'} ${counted(preview.change_count, 'change')}`);
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    apply.disabled = true;
    try {
      /** @type {Rollback} */
      const done = await ask(of(world, 'rollback'), {body: {...request, plan: preview.plan, id, operator: operator.value, reason: reason.value}});
      localStorage.operator = operator.value;
      applied = {count: applied.count + 1, question: JSON.stringify([world, request])};
      fill(byId('outcome'), el('div', {className: 'card good'},
        el('h3', {}, `${request.undo ? 'Undid' : 'Rolled back'} ${counted(done.change_count, 'change')}`),
        ...(done.receipt?.issues ?? []).map((issue) => el('p', {}, name(issue.message))),
        el('p', {className: 'faint'}, `Its id is ${id}.`)));
      learnHead(world, Number(done.receipt?.seq ?? 0));
      view.set({at: null});
    } catch (error) {
      failIn(byId('outcome'))(error);
      apply.disabled = false;
    }
  }
  return el('form', {className: 'card', onsubmit}, el('label', {}, 'Operator', operator), el('label', {}, 'Reason', reason), apply);
}

/**
 * @param {{world: string, level: string, request: RollbackRequest | null}} wanted
 * @param {AbortSignal} signal
 */
async function showPreview({world, level, request}, signal) {
  const panel = byId('preview');
  change({preview: {}});
  if (applied.question === JSON.stringify([world, request])) return fill(panel);
  applied.question = '';
  fill(byId('outcome'));
  if (!request) return fill(panel, hint('A rollback needs a filter, or it would undo the whole level. Add a player or drag a box first.'));

  fill(panel, hint('Working out the preview…'));
  /** @type {Rollback} */
  const preview = await ask(of(world, 'rollback'), {body: request, signal});
  /** @param {RollbackEntry[]} things */
  const cloudOf = (things = []) => Cloud.of(things.flatMap((thing) => (thing.level === level && thing.at ? [thing.at] : [])));
  change({preview: {restored: cloudOf(preview.changes), conflict: cloudOf(preview.conflicts)}});

  /**
   * @param {string | undefined} n
   * @param {string} label
   */
  const figure = (n, label) => el('p', {}, el('b', {}, count(n)), label);
  const force = el('input', {id: 'force', type: 'checkbox', checked: request.force, onchange: () => view.set({force: force.checked ? 'on' : null})});
  fill(panel,
    row(heading(request.undo ? 'Preview of an undo' : 'Preview: nothing has changed yet'), spacer(), request.undo && button('Cancel', () => view.set({undo: null}))),
    el('div', {className: 'figures'}, figure(preview.events, 'events'), figure(preview.change_count, 'to put back'), figure(preview.conflict_count, 'in conflict')),
    (preview.conflict_count || request.force) && el('label', {className: 'check'}, force, 'Also undo what others changed since'),
    preview.change_count ? confirmation(world, request, preview) : hint('There is nothing to put back.'),
    ...section(request.force ? 'Conflicts, overridden' : 'Conflicts, left alone', 'conflict', preview.conflicts, preview.conflict_count),
    ...section('Changes', 'restored', preview.changes, preview.change_count));
}

/** @param {LogEvent} event */
function pastRollback(event) {
  const [, {operator = '', reason = '', undoes}] = bodyOf(event);
  const undo = () => {
    view.set({undo: event.batch_id ?? null, force: null, at: null});
    byId('rollback').scrollTo(0, 0);
  };
  return el('article', {className: 'card'},
    row(el('h3', {}, name(operator)), undoes && el('span', {className: 'badge'}, 'an undo'), spacer(), button('Undo…', undo)),
    el('p', {}, name(reason)),
    el('p', {className: 'faint'}, `${exactTime(event.time)} · seq ${count(event.seq)}`));
}

/**
 * @param {{world: string}} wanted
 * @param {AbortSignal} signal
 */
async function showRollbacks({world}, signal) {
  /** @type {LogEvent[]} */
  const events = [];
  const request = {filter: {only: {types: ['rolled_back']}}, newest_first: true, limit: MAX_ROLLBACKS};
  fill(byId('rollbacks'));
  for await (const page of /** @type {AsyncGenerator<Found>} */ (pages(of(world, 'find'), request, signal))) {
    if (page.events) fill(byId('rollbacks'), heading('Latest rollbacks'), ...[...events, ...page.events].map(pastRollback));
    if (events.push(...page.events ?? []) >= MAX_ROLLBACKS) break;
  }
}

export function startRollback() {
  const open = () => view.tab() === 'rollback' && view.world();
  view.watch(() => !open(), () => {
    applied.question = '';
    change({preview: {}});
  });
  view.watch(() => open() && {world: view.world(), level: view.get('level'), request: requested(), applied: applied.count}, showPreview, (error) => {
    failIn(byId('preview'))(error);
    change({preview: {}});
  });
  view.watch(() => open() && {world: view.world(), applied: applied.count}, showRollbacks, failIn(byId('rollbacks')));
}
