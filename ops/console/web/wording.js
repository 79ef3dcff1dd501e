// Numbers, places and times as people read and write them.

const numbers = new Intl.NumberFormat('en');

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
 * Answers differ in how many closing zeros they keep, so a fraction always gets its microseconds.
 * @param {string} timestamp
 */
export const exactTime = (timestamp) => `${wallClock(new Date(timestamp))}${/\.\d+/.exec(timestamp)?.[0].padEnd('.000000'.length, '0') ?? ''} ${offsetOf(new Date(timestamp))}`;
