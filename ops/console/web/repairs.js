// The repairs that were made: the latest ones, and the one that the link names.
import {ask, of} from './api.js';
import {button, byId, el, failIn, fill, heading, keyed, name, row, spacer} from './dom.js';
import {travel} from './timeline.js';
import * as view from './view.js';
import {count, counted, exactTime} from './wording.js';
/** @import {PastRepair} from './schema.js' */

const MAX_PLAYERS = 5;

/** @param {PastRepair} repair */
function purpose({event: {rolled_back: {undoes, reversion}}, players}) {
  if (undoes) return `Undid ${undoes}`;
  if (reversion) return `Put a place back to ${reversion.to_slot ? `slot ${reversion.to_slot}` : `seq ${count(reversion.to_seq)}`}`;
  const others = players.length > MAX_PLAYERS ? ` and ${count(players.length - MAX_PLAYERS)} more` : '';
  return `Rolled back ${players.slice(0, MAX_PLAYERS).join(', ') || 'events without a player'}${others}`;
}

/** @param {PastRepair} repair */
function card(repair) {
  const {event: {seq, time, batch_id: id, rolled_back: {operator, reason, forced}}, size, end, undone_by: undoneBy} = repair;
  function undo() {
    view.set({undo: id, done: null, force: null, at: null});
    byId('rollback').scrollTo(0, 0);
  }
  return keyed(id, el('article', {className: 'card'},
    row(el('h3', {}, name(purpose(repair))), spacer(), forced && name('forced', 'badge'), undoneBy && name('undone', 'badge')),
    el('p', {}, name(operator, 'player'), ': ', name(reason)),
    el('p', {className: 'faint'}, `It wrote ${counted(size, 'event')} · ${exactTime(time)} · seq ${count(seq)}`),
    el('p', {className: 'faint'}, 'Id ', el('code', {}, id)),
    row(
      button('Before', () => travel(Number(seq) - 1)),
      button('After', () => travel(end)),
      view.get('done') !== id && button('Open', () => view.set({done: id, undo: null})),
      spacer(),
      undoneBy ? button('Its undo', () => view.set({done: undoneBy, undo: null})) : button('Undo…', undo))));
}

/**
 * @param {string} panel
 * @param {string} title
 * @param {() => string | false} idOf Gives '' for the latest repairs, and false for none.
 */
function keepListed(panel, title, idOf) {
  const select = () => view.tab() === 'rollback' && view.world() && {world: view.world(), id: idOf(), done: view.get('done'), repaired: view.known.repaired};
  view.watch(select, async ({world, id}, signal) => {
    /** @type {PastRepair[]} */
    const repairs = id === false ? [] : await ask(of(world, 'repairs'), {query: {id}, signal});
    fill(byId(panel), repairs.length > 0 && heading(title), ...repairs.map(card));
  }, failIn(byId(panel)));
}

export function startRepairs() {
  keepListed('made', 'The repair that was made', () => view.get('done') || false);
  keepListed('rollbacks', 'Latest repairs', () => '');
}
