// The lines and words over the map's points.
import {camera} from './camera.js';
import {visible} from './dom.js';
import {terms} from './filter.js';
import {GLYPHS} from './glyphs.js';
import {outline} from './outline.js';
import {scene} from './scene.js';
import {pickedPlace} from './story.js';
import {colour} from './theme.js';

/** With more in view, trails and names would only hide the map. */
const MAX_TRAILS = 1500;
const MAX_LABELS = 40;
/** A region of fewer pixels is left out, and a cell of fewer gets no name. */
const SMALLEST_REGION = 2;
const SMALLEST_NAMED_CELL = 140;

/** @param {number[]} pixel */
const inView = ([x, y]) => x >= 0 && y >= 0 && x <= camera.width && y <= camera.height;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number[][]} polygon
 * @param {string} variable
 * @param {number[]} dash
 * @param {number} wash The opacity of the inside.
 * @returns {number[] | null} The pixel over the middle of its top, unless it is out of view or tiny.
 */
function drawPolygon(pen, polygon, variable, dash, wash) {
  const corners = polygon.map((corner) => camera.toScreen(corner));
  const [xs, ys] = [corners.map(([x]) => x), corners.map(([, y]) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  if (right < 0 || bottom < 0 || left > camera.width || top > camera.height) return null;
  pen.beginPath();
  for (const [x, y] of corners) pen.lineTo(x, y);
  pen.closePath();
  pen.fillStyle = pen.strokeStyle = colour(variable);
  pen.globalAlpha = wash;
  if (wash) pen.fill();
  pen.globalAlpha = 1;
  pen.lineWidth = 1.5;
  // Dashes are worked out along the whole outline, seen or not.
  pen.setLineDash(right - left + bottom - top < 20000 ? dash : []);
  pen.stroke();
  pen.setLineDash([]);
  return right - left > 24 ? [(left + right) / 2, top] : null;
}

/** @param {CanvasRenderingContext2D} pen */
function drawTrails(pen) {
  const [from, to] = scene.moves;
  if (!to) return;
  const [[fromX, fromY], [toX, toY]] = scene.moves.map((layer) => camera.toScreen(layer.origin));
  const {scale} = camera;
  const path = new Path2D();
  for (let i = 0, trails = 0; i < to.xy.length; i += 2) {
    const start = [fromX + from.xy[i] * scale, fromY + from.xy[i + 1] * scale], end = [toX + to.xy[i] * scale, toY + to.xy[i + 1] * scale];
    if (!inView(start) && !inView(end)) continue;
    if (++trails > MAX_TRAILS) return;
    path.moveTo(start[0], start[1]);
    path.lineTo(end[0], end[1]);
  }
  pen.strokeStyle = colour('moved');
  pen.lineWidth = 1;
  pen.stroke(path);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Array<{text: string, pixel: number[], variable: string}>} labels The earlier win where they would overlap.
 */
function drawLabels(pen, labels) {
  Object.assign(pen, {font: '600 11px Inter, system-ui, sans-serif', textAlign: 'center', lineWidth: 4, strokeStyle: colour('ground')});
  /** @type {number[][]} */
  const taken = [];
  for (const {text, pixel: [x, y], variable} of labels) {
    const shown = visible(text.length > 40 ? `${text.slice(0, 39)}…` : text);
    const half = pen.measureText(shown).width / 2;
    if (taken.some(([otherX, otherY, otherHalf]) => Math.abs(otherX - x) < half + otherHalf + 4 && Math.abs(otherY - y) < 14)) continue;
    taken.push([x, y, half]);
    pen.fillStyle = colour(variable);
    pen.strokeText(shown, x, y);
    pen.fillText(shown, x, y);
  }
}

/** @param {CanvasRenderingContext2D} pen */
function drawSelection(pen) {
  const [[x1, y1] = [], [x2, y2] = []] = scene.dragged;
  if (scene.dragged.length) drawPolygon(pen, [[x1, y1], [x2, y1], [x2, y2], [x1, y2]], 'accent', [], 0.12);
  for (const {shape, negated} of terms()) {
    if (shape) drawPolygon(pen, outline(shape), negated ? 'danger' : 'accent', negated ? [10, 3, 2, 3] : [], 0);
  }
  const picked = pickedPlace();
  if (picked) {
    const [x, y] = camera.toScreen(picked);
    Object.assign(pen, {strokeStyle: colour('ink'), lineWidth: 2});
    pen.stroke(new Path2D(`M${x} ${y}m-13 -6v-7h7m12 0h7v7m0 12v7h-7m-12 0h-7v-7`));
  }
}

/**
 * @param {import('./cloud.js').Bounds} region
 * @param {import('./cloud.js').Bounds} seen
 */
const isWorthDrawing = ({left, top, right, bottom}, seen) => right >= seen.left && left <= seen.right && bottom >= seen.top && top <= seen.bottom &&
  Math.max(right - left, bottom - top) * camera.scale >= SMALLEST_REGION;

const cellLabels = () => scene.design.cells.filter(({min, max}) => (max[0] - min[0]) * camera.scale >= SMALLEST_NAMED_CELL).map(({name, min, max}) => {
  const [x, y] = camera.toScreen([(min[0] + max[0]) / 2, min[1]]);
  return {text: name, pixel: [x, y + 14], variable: 'faint'};
}).filter(({pixel}) => inView(pixel));

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {(kind: string) => boolean} shows
 */
export function drawOverlay(pen, shows) {
  pen.lineJoin = pen.lineCap = 'round';
  const seen = camera.bounds();
  const regionLabels = [];
  for (const [kind, regions] of Object.entries(scene.regions).filter(([key]) => shows(key))) {
    const {colour: variable, dash = []} = GLYPHS[kind];
    for (const {name, on, polygons, bounds} of regions) {
      if (!isWorthDrawing(bounds, seen)) continue;
      const top = polygons.map((polygon) => drawPolygon(pen, polygon, on ? variable : 'faint', dash, on ? 0.05 : 0)).find(Boolean);
      if (top) regionLabels.push({text: on ? name : `${name} (off)`, pixel: [top[0], top[1] - 6], variable});
    }
  }
  if (shows('moved')) drawTrails(pen);
  drawSelection(pen);
  const actorLabels = (shows('actor') ? scene.labels : []).map(({name, at}) => {
    const [x, y] = camera.toScreen(at);
    return {text: name, pixel: [x, y + 19], variable: 'ink'};
  }).filter(({pixel}) => inView(pixel));
  drawLabels(pen, [regionLabels, actorLabels, shows('cells') ? cellLabels() : []].filter((labels) => labels.length <= MAX_LABELS).flat());
}
