// Numbers, places and times as people read and write them.

const numbers = new Intl.NumberFormat('en');
/** @type {Record<string, number>} */
const SECONDS = {s: 1, m: 60, h: 3600, d: 86400};

/** @param {string | number} [n] */
export const count = (n = 0) => numbers.format(Number(n));
/**
 * @param {string | number | undefined} n
 * @param {string} noun
 */
export const counted = (n, noun) => `${count(n)} ${noun}${Number(n) === 1 ? '' : 's'}`;
/** @param {string} [identifier] */
export const words = (identifier = '') => identifier.replaceAll('_', ' ');
/**
 * @param {number} n
 * @param {string} type
 */
export function countedEvents(n, type) {
  const [, noun, verb] = /^(instance|actor|area|trigger|component|slot)_([a-z]+)$/.exec(type) ?? [];
  return noun ? `${counted(n, noun)} ${verb}` : `${count(n)} × ${words(type)}`;
}

/** @param {number[]} at */
export const place = (at) => at.map(Math.round).join(', ');

/** @param {number} centimetres */
export function length(centimetres) {
  const [size, unit] = centimetres >= 1e5 ? [1e5, 'km'] : centimetres >= 100 ? [100, 'm'] : [1, 'cm'];
  return `${count(Number((centimetres / size).toPrecision(3)))} ${unit}`;
}

/** @param {Date} date */
const wallClock = (date) => new Date(date.getTime() - date.getTimezoneOffset() * 60e3).toISOString().slice(0, 19).replace('T', ' ');

/** @param {Date} date */
function offsetOf(date) {
  const minutes = -date.getTimezoneOffset();
  return minutes ? `${minutes < 0 ? '-' : '+'}${new Date(Math.abs(minutes) * 60e3).toISOString().slice(11, 16)}` : 'UTC';
}

/**
 * Writes a time in the browser's zone, with its offset, so that it can be pasted into a filter or a command.
 * @param {string} timestamp
 */
export const time = (timestamp) => `${wallClock(new Date(timestamp))} ${offsetOf(new Date(timestamp))}`;

/**
 * Writes an event's time with its fraction of a second, without which an "until" would miss the event.
 * @param {string} timestamp
 */
export const exactTime = (timestamp) => `${wallClock(new Date(timestamp))}${/\.\d+/.exec(timestamp)?.[0] ?? ''} ${offsetOf(new Date(timestamp))}`;

/**
 * Reads RFC 3339, "2026-03-01 14:00" in the browser's zone, or "2h ago".
 * @param {string} text
 * @returns {string} RFC 3339, so that a link means the same to everyone.
 */
export function parseTime(text) {
  const ago = /^(\d{1,4}(?:\.\d+)?) ?([smhd]) ago$/.exec(text.trim());
  if (ago) return new Date(Date.now() - Number(ago[1]) * SECONDS[ago[2]] * 1000).toISOString();

  const parts = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(\.\d{1,9})?(Z| UTC| ?[+-]\d\d:\d\d)?)?$/.exec(text.trim());
  if (!parts) throw new Error(`"${text}" is not a time that can be read in only one way. Write it like 2026-03-01 14:00, or 2h ago.`);
  const [, day, minute = '00:00', second = ':00', fraction = '', zone = ''] = parts;
  const wall = `${day}T${minute}${second}`;
  const asUTC = new Date(`${wall}Z`);
  if (Number.isNaN(asUTC.getTime()) || !asUTC.toISOString().startsWith(wall)) throw new Error(`"${text}" is not in the calendar. Write year-month-day.`);
  if (zone) {
    const exact = wall + fraction + zone.replace(' UTC', 'Z').trim();
    if (Number.isNaN(Date.parse(exact))) throw new Error(`"${text}" has no real offset. Write one like +01:00.`);
    return exact;
  }
  const local = new Date(wall + fraction);
  const readings = [0, 30, 60, 120].filter((minutes) => wallClock(new Date(local.getTime() + minutes * 60e3)) === wall.replace('T', ' '));
  if (readings.length !== 1) throw new Error(`The clocks changed around "${text}". Add its offset, such as +01:00.`);
  return local.toISOString();
}
