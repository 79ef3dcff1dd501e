// How large each layer's glyphs are drawn.
import {camera} from './camera.js';
import {scene} from './scene.js';

/** In a dense design each mark lies on a disc of bare ground, which is so many pixels wider. */
export const HALO = 1.5;

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/**
 * @param {string} kind
 * @returns {number} In CSS pixels.
 */
export function radiusOf(kind) {
  const {cloud} = scene.design;
  const dot = cloud.size ? clamp(0.27 * cloud.spacing * camera.scale, 1, 7) : 4;
  const mark = clamp(1.15 * dot, 3, 7);
  /** @type {Record<string, number>} */
  const radii = {design: dot, actor: 5, spawned: 5.5, destroyed: 5, restored: 1.3 * mark + 2, conflict: 1.5 * mark + 4};
  return radii[kind] ?? mark;
}
