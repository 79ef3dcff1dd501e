// The World panel: a world's shards, with their levels and leases, and what staff have done to it.
import {ask, of, pages} from './api.js';
import {button, byId, el, failIn, fill, heading, hint, keyed, name, row, spacer} from './dom.js';
import {entries, entry} from './entries.js';
import {travel} from './timeline.js';
import * as view from './view.js';
import {count, exactTime, time, words} from './wording.js';

/** @typedef {{shard: string, levels?: string[], blocks?: string[], lease?: number, last_heard?: string, dedicated?: boolean}} Shard */
/**
 * @typedef {{time: string, type: string, user?: string, operator?: string, shard?: string, reason?: string, seq?: string,
 *   batch_id?: string, detail?: string, refused?: string}} Action
 */

const MAX_LEVELS = 12;
const ACTIONS_A_PAGE = 30;

/** The page of older actions that is being read, and its world. */
let older = {world: '', page: ''};

/** @param {Shard} shard */
function card({shard, levels = [], blocks, lease, last_heard: lastHeard, dedicated}) {
  const more = levels.length > MAX_LEVELS ? ` and ${count(levels.length - MAX_LEVELS)} more` : '';
  return keyed(shard, el('article', {className: 'card'},
    row(el('h3', {}, name(shard)), spacer(), dedicated && name('dedicated', 'badge'), name(lease ? `lease of ${lease} s` : 'no lease', 'badge')),
    el('p', {}, name(levels.length ? `In ${levels.slice(0, MAX_LEVELS).join(', ')}${more}` : 'In no level')),
    blocks && el('p', {}, name(`Blocks saves: ${blocks.join(', ')}`)),
    el('p', {className: 'faint'}, lastHeard ? `Last heard at ${time(lastHeard)}` : 'Not heard from lately')));
}

/** @param {{world: string}} wanted */
async function showShards({world}) {
  /** @type {Shard[]} */
  const shards = [];
  for await (const page of /** @type {AsyncGenerator<{shards?: Shard[], next?: string}>} */ (pages(of(world, 'shards'), {}))) shards.push(...page.shards ?? []);
  fill(byId('shards'),
    row(el('h3', {}, name(world)), spacer(), el('span', {className: 'faint'}, `seq ${count(view.known.head)} · epoch ${view.known.epoch}`)),
    heading('Shards'), ...shards.map(card), !shards.length && hint('No shard is in this world.'));
}

/** @param {Action} action */
function listed({time: at, type, user, operator, shard, reason, seq, batch_id: id, detail, refused}) {
  // Only a login is verified. Any other name is its sender's own word.
  const who = user ?? `${operator ?? shard ?? 'someone'} (no login)`;
  function open() {
    if (type === 'rolled_back' && id && !refused) view.set({tab: 'rollback', done: id, undo: null});
    else if (seq) travel(Number(seq));
  }
  return keyed(`${at} ${id}`, entry(undefined,
    [name(who, 'player'), ` · ${words(type)} `, refused && name(`refused: ${refused}`, 'badge')],
    [name([exactTime(at), seq && `seq ${count(seq)}`, reason, detail?.slice(0, 200)].filter(Boolean).join(' · '))], open));
}

/** @param {{world: string, page: string}} wanted */
async function showActions({world, page}) {
  /** @type {{actions?: Action[], next?: string}} */
  const {actions = [], next} = await ask(of(world, 'audit'), {body: {limit: ACTIONS_A_PAGE, page}});
  /** @param {string} to */
  const turnTo = (to) => () => {
    older = {world, page: to};
    view.notify();
  };
  fill(byId('actions'),
    heading("The staff's actions, newest first"),
    actions.length ? entries(actions.map(listed)) : hint('None.'),
    row(page && button('Newest', turnTo('')), next && button('Older', turnTo(next))));
}

export function startOverview() {
  // Renewals and refused actions take no seq, so this goes by the poll and not by the log.
  const select = () => view.tab() === 'overview' && view.world() &&
    {world: view.world(), page: older.world === view.world() ? older.page : '', polls: view.known.polls};
  view.watch(select, showShards, failIn(byId('shards')));
  view.watch(select, showActions, failIn(byId('actions')));
}
