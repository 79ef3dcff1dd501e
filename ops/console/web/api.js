// Requests to the service.
import {LoggedOut, Outage} from './failure.js';

/** @typedef {{origin: number[], xy: Float32Array}} Layer Pairs of x and y, counted from origin. */
/**
 * @template T
 * @typedef {{about: T, layers: Record<string, Layer>, indexes: Uint32Array}} Packet
 */
/** @typedef {{query?: Record<string, string | number>, body?: object, signal?: AbortSignal}} Options */

/**
 * @param {string} world
 * @param {string} endpoint
 */
export const of = (world, endpoint) => `worlds/${encodeURIComponent(world)}/${endpoint}`;

/**
 * @param {string} path
 * @param {Options} options
 */
async function send(path, {query = {}, body, signal}) {
  const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  const headers = {'Content-Type': 'application/json', 'X-Requested-With': 'fetch'};
  const post = body && {method: 'POST', body: JSON.stringify(body)};
  // A relative address would take over a login from the page's, which fetch refuses.
  const address = `${location.origin}/console/api/${path}${search.size ? `?${search}` : ''}`;
  /** @returns {never} */
  const unanswered = () => {
    throw new Outage('The service does not answer. Check that ingest is running; the page keeps trying.');
  };
  const response = await fetch(address, {signal, headers, ...post}).catch(unanswered);
  const content = await response.arrayBuffer().catch(unanswered);
  if (response.ok) return content;
  if (response.status === 401) throw new LoggedOut();
  const failure = await new Response(content).json().catch(() => null);
  const message = failure?.error?.message ?? `The service answered ${response.status}.`;
  throw response.status === 429 || response.status >= 500 ? new Outage(message) : new Error(message);
}

/**
 * @template T
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export const ask = async (path, options = {}) => new Response(await send(path, options)).json();

/**
 * Yields each page of a verb's answer.
 * @template {{next?: string}} T
 * @param {string} path
 * @param {object} body
 * @param {AbortSignal} [signal]
 * @returns {AsyncGenerator<T>}
 */
export async function* pages(path, body, signal) {
  let page = '';
  do {
    /** @type {T} */
    const answer = await ask(path, {body: {...body, page}, signal});
    yield answer;
    page = answer.next ?? '';
  } while (page);
}

/**
 * Reads the format that packet.go describes.
 * @template T
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<Packet<T>>}
 */
export async function askPacket(path, options = {}) {
  const buffer = await send(path, options);
  let offset = 4 + new DataView(buffer).getUint32(0, true);
  const heading = JSON.parse(new TextDecoder().decode(buffer.slice(4, offset)));
  /** @type {Record<string, Layer>} */
  const layers = {};
  for (const {name, count, origin} of heading.layers) {
    layers[name] = {origin, xy: new Float32Array(buffer, offset, 2 * count)};
    offset += 8 * count;
  }
  return {about: heading.about, layers, indexes: new Uint32Array(buffer, offset)};
}
