// The shape and colour of each thing on the map. No two differ by colour alone.
import {el} from './dom.js';
import {colour} from './theme.js';

/** @typedef {{label: string, colour: string, path: string, filled?: boolean, dash?: number[]}} Glyph The path is SVG's, from -1 to 1. */

const CIRCLE = 'M1 0A1 1 0 0 0-1 0A1 1 0 0 0 1 0';
const SQUARE = 'M-.9-.9H.9V.9H-.9Z';
const DIAMOND = 'M0-1.1L1.1 0L0 1.1L-1.1 0Z';

/** @type {Record<string, Glyph>} In the legend's order, which is also that of drawing. */
export const GLYPHS = {
  design: {label: 'As designed', colour: 'tone-1', path: CIRCLE, filled: true},
  cells: {label: 'Cells', colour: 'cell', path: `${SQUARE}M0-.9V.9M-.9 0H.9Z`},
  gone: {label: 'Removed, no record left', colour: 'removed', path: 'M-.9-.9L-.35-.35M.9-.9L.35-.35M-.9.9L-.35.35M.9.9L.35.35'},
  removed: {label: 'Removed', colour: 'removed', path: 'M-.8-.8L.8.8M.8-.8L-.8.8'},
  moved: {label: 'Moved', colour: 'moved', path: DIAMOND, filled: true},
  changed: {label: 'Changed in place', colour: 'moved', path: DIAMOND},
  added: {label: 'Added', colour: 'added', path: 'M-1 0H1M0-1V1'},
  unmatched: {label: 'Unmatched', colour: 'faint', path: 'M-1-.8H1L0 1Z'},
  actor: {label: 'Actors', colour: 'ink', path: SQUARE, filled: true},
  spawned: {label: 'Spawned actors', colour: 'added', path: 'M-1 1V-.2L0-1.1L1-.2V1Z', filled: true},
  destroyed: {label: 'Destroyed actors', colour: 'removed', path: `${SQUARE}M-.9.9L.9-.9`},
  areas: {label: 'Areas', colour: 'area', path: 'M-1.2-1H1.2V1H-1.2Z', dash: [6, 3]},
  triggers: {label: 'Triggers', colour: 'moved', path: CIRCLE, dash: [1, 3]},
  restored: {label: 'Will be put back', colour: 'accent', path: CIRCLE},
  conflict: {label: 'Conflicts', colour: 'conflict', path: 'M0-1.2L1.15.8H-1.15Z'},
  heat: {label: 'Heat: events', colour: 'heat-high', path: 'M-1 1V.4H-.5V1ZM-.25 1V-.3H.25V1ZM.5 1V-1H1V1Z', filled: true},
};

/**
 * Returns a square canvas that shows a glyph.
 * @param {string} kind
 * @param {number} radius
 * @param {number} size
 */
export function paintGlyph(kind, radius, size) {
  const glyph = GLYPHS[kind];
  const canvas = el('canvas', {width: size, height: size, className: 'glyph', ariaHidden: 'true'});
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', {willReadFrequently: true}));
  pen.setTransform(radius, 0, 0, radius, size / 2, size / 2);
  pen.fillStyle = pen.strokeStyle = colour(glyph.colour);
  pen.lineWidth = Math.max(1.1 / radius, glyph.path.endsWith('Z') ? 0.28 : glyph.path === CIRCLE ? 0.2 : 0.42);
  pen.lineJoin = pen.lineCap = 'round';
  pen.setLineDash((glyph.dash ?? []).map((length) => length / 7));
  if (glyph.filled) pen.fill(new Path2D(glyph.path));
  else pen.stroke(new Path2D(glyph.path));
  return canvas;
}

/** @param {string} [kind] Without one, an empty space of the same size. */
export const icon = (kind) => (kind ? paintGlyph(kind, kind === 'design' ? 8 : 10.5, 36) : el('i', {className: 'glyph'}));
