// The choice of world and level, and how far the world's log has come.
import {ask, of, pages} from './api.js';
import {byId, complain, dismiss, field, fill, hint, option} from './dom.js';
import * as view from './view.js';

/** The page polls: a request held open by each tab would soon use up a browser's six connections. */
const POLL_MILLISECONDS = 1000;

/**
 * @param {string} world
 * @param {number} head
 */
export function learnHead(world, head) {
  if (world !== view.get('world') || (world === view.known.world && head <= view.known.head)) return;
  Object.assign(view.known, {world, head});
  view.notify();
}

/**
 * @param {string} id Of a select, and the setting that it shows.
 * @param {string[]} names
 */
function offer(id, names) {
  const offered = [...byId(id).children].map((child) => /** @type {HTMLOptionElement} */ (child).value);
  if (offered.join('\n') !== names.join('\n')) byId(id).replaceChildren();
  if (!byId(id).children.length) names.forEach((text) => byId(id).append(option(text)));
  if (!view.get(id) && names.length) view.set({[id]: names[0]}, {transient: true});
  field(id).value = view.get(id);
}

async function listWorlds() {
  /** @type {string[]} */
  const names = [];
  for await (const page of /** @type {AsyncGenerator<{worlds?: {world: string}[], next?: string}>} */ (pages('worlds', {}))) {
    names.push(...(page.worlds ?? []).map((info) => info.world));
  }
  if (!names.length) fill(byId('who'), hint('There is no world yet. One appears here with its first event.'));
  offer('world', names);
}

async function listLevels() {
  const world = view.world();
  /** @type {string[]} */
  const names = world ? await ask(of(world, 'levels')) : [];
  if (world !== view.world()) return;
  offer('level', names);
  if (world && view.get('level') && !names.includes(view.get('level'))) complain(`World ${world} has no level "${view.get('level')}" now. Choose one from the list.`);
}

/** The world that was last asked for its head, and its epoch then. By that the service tells of a restore. */
let heard = {world: '', epoch: '0'};

async function refreshHead() {
  const world = view.get('world');
  if (!world) return listWorlds();
  const body = {after: view.world() ? view.known.head : 0, limit: 1, epoch: heard.world === world ? heard.epoch : '0'};
  /** @type {{seq?: string, epoch?: string, restored?: object}} */
  const {seq = '0', epoch = '0', restored} = await ask(of(world, 'read'), {body});
  if (restored) return location.reload(); // All that the page knows by seq may be of the lost history.
  heard = {world, epoch};
  learnHead(world, Number(seq));
}

async function poll(failing = false) {
  try {
    if (!document.hidden) await refreshHead();
    if (failing) dismiss();
    setTimeout(poll, POLL_MILLISECONDS);
  } catch (error) {
    if (!failing) complain(error);
    setTimeout(poll, POLL_MILLISECONDS, true);
  }
}

export function startWorlds() {
  field('world').onchange = () => view.replace({world: field('world').value});
  field('level').onchange = () => view.set({level: field('level').value, camera: null, story: null});
  byId('world').onfocus = () => listWorlds().catch(complain);
  byId('level').onfocus = () => listLevels().catch(complain);
  view.watch(() => [view.get('world')], async () => {
    await Promise.all([listWorlds(), view.get('world') && refreshHead()]);
  });
  view.watch(() => [view.world(), view.get('level') || view.known.head], listLevels);
  setTimeout(poll, POLL_MILLISECONDS);
}
