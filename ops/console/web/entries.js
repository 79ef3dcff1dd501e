// The lists of events and records in the panels.
import {camera, moveTo} from './camera.js';
import {el, keyed, name} from './dom.js';
import {icon} from './glyphs.js';
import {nameToday, show} from './places.js';
import {travel} from './timeline.js';
import {count, counted, exactTime, words} from './wording.js';
/** @import {Child} from './dom.js' */
/** @import {Body, LogEvent} from './schema.js' */

/** @type {Record<string, string>} */
export const GLYPH_OF_TYPE = {
  instance_removed: 'removed', instance_changed: 'moved', instance_added: 'added', instances_regrown: 'design', instances_reset: 'design',
  actor_spawned: 'spawned', actor_changed: 'actor', actor_destroyed: 'destroyed', area_placed: 'areas', trigger_fired: 'triggers',
  rolled_back: 'restored',
};

/**
 * @param {string | undefined} glyph
 * @param {Child[]} title
 * @param {Child[]} detail
 * @param {() => void} onclick
 */
export const entry = (glyph, title, detail, onclick) => el('li', {},
  el('button', {type: 'button', className: 'entry', onclick}, icon(glyph), el('span', {}, ...title, el('small', {}, ...detail))));

/** @param {Child[]} items */
export const entries = (items) => el('ol', {className: 'entries'}, ...items);

/**
 * Brings a place into view.
 * @param {string} [level]
 * @param {number[]} [at]
 */
export function reveal(level, at) {
  if (level) show(level);
  if (at) moveTo(at, Math.min(camera.span, 10000));
}

/** The objects that an event may have beside its body. */
const NOT_BODIES = ['changes_only', 'undone_by'];

/**
 * @param {LogEvent} event
 * @returns {[string, Body]} Its type, and its body.
 */
const bodyOf = (event) => /** @type {[string, Body]} */ (Object.entries(event).find(([key, value]) => typeof value === 'object' && !NOT_BODIES.includes(key)) ?? ['event', {}]);

/**
 * A press goes to the event's moment and place.
 * @param {LogEvent} event
 */
export function eventEntry(event) {
  const [type, body] = bodyOf(event);
  const subject = body.mesh ?? body.actor ?? body.name ?? body.slot ?? body.trigger ?? body.reason ?? (body.instances && counted(body.instances.length, 'instance'));
  return keyed(event.seq, entry(GLYPH_OF_TYPE[type],
    [event.player && name(event.player, 'player'), event.player && ' · ', words(type), body.cause && !type.endsWith(body.cause) && ` by ${body.cause}`, subject && ' · ', subject && name(subject)],
    [`${exactTime(event.time)} · seq ${count(event.seq)}`, event.level && ' · ', event.level && name(nameToday(event.level)), event.shard && ' · ', event.shard && name(event.shard),
      event.undone_by && ` · ${event.undone_by.partly ? 'partly undone' : 'undone'} at seq ${count(event.undone_by.seq)}`],
    () => {
      travel(Number(event.seq));
      reveal(event.level, body.to ?? body.at ?? body.instances?.[0]?.at);
    }));
}
