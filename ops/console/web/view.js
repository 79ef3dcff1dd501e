// What is shown. All of it lives in the address after the #, so every view has a link.
import {complain} from './dom.js';
import {Outage} from './failure.js';

/** @typedef {Record<string, string | number | string[] | null>} Changes Null or '' drops a setting. */

const RETRY_MILLISECONDS = 1000;

let settings = new URLSearchParams(location.hash.slice(1));
let addressTimer = 0;
/** @type {Array<() => void>} */
const watchers = [];

/** What the service has said of the world, which no link holds. */
export const known = {world: '', head: 0, epoch: 0, stamp: '', design: '', repaired: 0, polls: 0};

/** @param {string} name */
export const get = (name) => settings.get(name) ?? '';
/** @param {string} name */
export const getAll = (name) => settings.getAll(name);
export const entries = () => [...settings];
/** @returns {{map: string, level: string} | null} */
export const scope = () => (get('map') || get('level') ? {map: get('map'), level: get('level')} : null);
const fragment = () => `#${settings}`;
export const link = () => `${location.origin}${location.pathname}${fragment()}`;

/**
 * Returns a setting that has a few values, of which the first is the default. It throws for any other.
 * @param {string} name
 * @param {string[]} values
 */
export function choice(name, values) {
  const value = get(name) || values[0];
  if (!values.includes(value)) throw new Error(`The link has ${name}=${value}. Write ${values.join(' or ')}.`);
  return value;
}

/** @param {string} name */
export const isOn = (name) => choice(name, ['off', 'on']) === 'on';

/**
 * @param {Changes} changes
 * @param {{transient?: boolean}} [options] A transient change, such as a pan, is no step for the Back button.
 */
export function set(changes, {transient = false} = {}) {
  const before = fragment();
  for (const [name, value] of Object.entries(changes)) {
    settings.delete(name);
    for (const one of [value ?? []].flat()) {
      if (one !== '') settings.append(name, String(one));
    }
  }
  clearTimeout(addressTimer);
  if (transient) {
    // Browsers limit how often the address may change.
    addressTimer = setTimeout(() => history.replaceState(null, '', fragment()), 150);
  } else if (fragment() !== before) {
    history.replaceState(null, '', before);
    history.pushState(null, '', fragment());
  }
  notify();
}

/** @param {Changes} changes The whole of a new view. */
export const replace = (changes) => set({...Object.fromEntries(entries().map(([name]) => [name, null])), ...changes});

export function notify() {
  for (const watcher of watchers) watcher();
}

/**
 * Calls show now and whenever what select returns has changed, unless that is falsy. Calls never overlap:
 * a change aborts the signal of the running one, and the next starts when that has ended. After an outage it is called again.
 * @template T
 * @param {() => T} select
 * @param {(selected: Exclude<T, false | '' | 0 | null | undefined>, signal: AbortSignal) => void | Promise<void>} show
 * @param {(error: unknown) => void} [fail]
 */
export function watch(select, show, fail = complain) {
  let shown = '';
  /** @type {AbortController | null} */
  let running = null;
  async function check() {
    let selected;
    try {
      selected = select();
    } catch (error) {
      running?.abort();
      if (shown === String(error)) return;
      shown = String(error);
      return fail(error);
    }
    const wanted = JSON.stringify(selected ?? null);
    if (wanted === shown) return;
    if (running) {
      shown = '';
      return running.abort();
    }
    shown = wanted;
    if (!selected) return;
    const {signal} = running = new AbortController();
    try {
      await show(/** @type {Exclude<T, false | '' | 0 | null | undefined>} */ (selected), signal);
    } catch (error) {
      if (!signal.aborted) fail(error);
      if (error instanceof Outage) setTimeout(retry, RETRY_MILLISECONDS, wanted);
    }
    running = null;
    check();
  }
  /** @param {string} failed */
  function retry(failed) {
    if (shown !== failed || running) return;
    shown = '';
    check();
  }
  watchers.push(check);
  check();
}

/** Returns the world's name once the service has answered for it, and '' until then. */
export const world = () => (known.world === get('world') ? known.world : '');
/** @returns {Promise<string>} The world's name, for what a user may ask before the service has answered for it. */
export function knownWorld() {
  return world() ? Promise.resolve(world()) : new Promise((resolve) => watchers.push(() => world() && resolve(world())));
}
export const tab = () => get('tab') || 'history';

addEventListener('popstate', () => {
  clearTimeout(addressTimer);
  settings = new URLSearchParams(location.hash.slice(1));
  notify();
});
