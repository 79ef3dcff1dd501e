// Which part of the level is in view. x grows to the right and y downwards.
import {byId} from './dom.js';
import * as view from './view.js';
/** @import {Bounds} from './cloud.js' */

const NARROWEST = 20;
const WIDEST = 1e14;

export const camera = {
  /** The centre, and how much the view's shorter side shows, in centimetres. */
  x: 0, y: 0, span: 10000,
  /** In CSS pixels. */
  width: 1, height: 1,

  /** Pixels to a centimetre. */
  get scale() {
    return Math.min(this.width, this.height) / this.span;
  },

  /** @param {number[]} place */
  toScreen([x, y]) {
    return [(x - this.x) * this.scale + this.width / 2, (y - this.y) * this.scale + this.height / 2];
  },

  /** @param {number[]} pixel */
  toWorld([x, y]) {
    return [(x - this.width / 2) / this.scale + this.x, (y - this.height / 2) / this.scale + this.y];
  },

  /** @returns {Bounds} */
  bounds(margin = 0) {
    const [left, top] = this.toWorld([-margin, -margin]);
    const [right, bottom] = this.toWorld([this.width + margin, this.height + margin]);
    return {left, top, right, bottom};
  },
};

/** @param {number} span */
const limited = (span) => Math.min(Math.max(span, NARROWEST), WIDEST);

/** @param {number[]} centre */
export function moveTo([x, y], span = camera.span) {
  Object.assign(camera, {x, y, span: limited(span)});
  view.set({camera: [x, y, camera.span].map((n) => Number(n.toFixed(2))).join()}, {transient: true});
}

/**
 * @param {number} dx Pixels.
 * @param {number} dy
 */
export const pan = (dx, dy) => moveTo([camera.x + dx / camera.scale, camera.y + dy / camera.scale]);

/**
 * @param {number} factor Above 1 is closer.
 * @param {number[]} fixed The place that stays where it is.
 */
export function zoom(factor, [x, y] = [camera.x, camera.y]) {
  const ratio = limited(camera.span / factor) / camera.span;
  moveTo([x + (camera.x - x) * ratio, y + (camera.y - y) * ratio], camera.span * ratio);
}

/** Returns the two largest parts of the view that no tool covers: beside the legend, and above it. */
function freeParts() {
  const [map, tools, legend, ruler] = ['map', 'tools', 'legend', 'ruler'].map((id) => byId(id).getBoundingClientRect());
  const whole = {left: 0, top: tools.bottom - map.top, right: camera.width, bottom: ruler.top - map.top};
  return legend.width ? [{...whole, left: legend.right - map.left}, {...whole, bottom: Math.min(legend.top - map.top, whole.bottom)}] : [whole];
}

/** @param {Bounds[]} all */
export function fit(all) {
  if (!all.length) return;
  const [left, right] = [Math.min(...all.map((b) => b.left)), Math.max(...all.map((b) => b.right))];
  const [top, bottom] = [Math.min(...all.map((b) => b.top)), Math.max(...all.map((b) => b.bottom))];
  const shorter = Math.min(camera.width, camera.height);
  /** @param {Bounds} part */
  const perPixelIn = (part) => 1.06 * Math.max((right - left) / Math.max(part.right - part.left, 1), (bottom - top) / Math.max(part.bottom - part.top, 1));
  const [part] = freeParts().sort((a, b) => perPixelIn(a) - perPixelIn(b));
  const perPixel = Math.max(perPixelIn(part), 500 / shorter);
  const x = (left + right) / 2 - (part.left + part.right - camera.width) / 2 * perPixel;
  const y = (top + bottom) / 2 - (part.top + part.bottom - camera.height) / 2 * perPixel;
  moveTo([x, y], perPixel * shorter);
}

/** Takes the camera from the link, and reports whether that has one. */
export function followLink() {
  const [x, y, span] = view.get('camera').split(',').map(Number);
  const sound = [x, y, span].every((n) => Math.abs(n) <= WIDEST);
  if (sound) Object.assign(camera, {x, y, span: limited(span)});
  return sound;
}
