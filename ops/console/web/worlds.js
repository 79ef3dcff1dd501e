// The choice of world, and how far its log has come.
import {ask, of, pages} from './api.js';
import {byId, complain, dismiss, dismissOutage, field, fill, hint, option} from './dom.js';
import * as view from './view.js';

/** The page polls: a request held open by each tab would soon use up a browser's six connections. */
const POLL_MILLISECONDS = 1000;
/** A node that has lost its network may never answer. */
const PATIENCE_MILLISECONDS = 10_000;

async function listWorlds() {
  /** @type {string[]} */
  const names = [];
  for await (const page of /** @type {AsyncGenerator<{worlds?: {world: string}[], next?: string}>} */ (pages('worlds', {}))) {
    names.push(...(page.worlds ?? []).map((info) => info.world));
  }
  if (!names.length) fill(byId('who'), hint('There is no world yet. One appears here with its first event.'));
  fill(byId('world'), ...names.map((text) => option(text)));
  if (!view.get('world') && names.length) view.set({world: names[0]}, {transient: true});
  field('world').value = view.get('world');
}

/** All that the page knows by seq may be of another history, and so may the link's moments. */
function startAnew() {
  view.set({at: null, to: null, story: null});
  location.reload();
}

async function refreshHead() {
  const world = view.get('world');
  if (!world) return listWorlds();
  /** @type {Record<string, string | number>} */
  const query = view.world() ? {seq: view.known.head || '', stamp: view.known.stamp} : {};
  /** @type {{seq: number, epoch: number, stamp: string, design: string, repaired: number, replaced: boolean}} */
  const {seq, replaced, ...rest} = await ask(of(world, 'head'), {query, signal: AbortSignal.timeout(PATIENCE_MILLISECONDS)});
  if (world !== view.get('world')) return;
  if (replaced) return startAnew();
  if (view.world() && seq < view.known.head) return; // A later answer has overtaken this one.
  Object.assign(view.known, rest, {world, head: seq, polls: view.known.polls + 1});
  view.notify();
}

export const refreshSoon = () => refreshHead().catch(complain);

async function poll(failure = '') {
  try {
    if (!document.hidden) await refreshHead();
    if (failure) dismiss();
    dismissOutage();
    setTimeout(poll, POLL_MILLISECONDS);
  } catch (error) {
    if (String(error) !== failure) complain(error);
    setTimeout(poll, POLL_MILLISECONDS, String(error));
  }
}

export function startWorlds() {
  field('world').onchange = () => view.replace({world: field('world').value});
  byId('world').onfocus = () => listWorlds().catch(complain);
  view.watch(() => [view.get('world')], async () => {
    await Promise.all([listWorlds(), view.get('world') && refreshHead()]);
  });
  setTimeout(poll, POLL_MILLISECONDS);
}
