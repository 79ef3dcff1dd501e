// Draws how densely events lie.
import {camera} from './camera.js';
import {el} from './dom.js';
import {channels} from './theme.js';

/** A cell is between this many pixels wide and twice that. */
const CELL_PIXELS = 7;
const BLUR = [1, 4, 6, 4, 1];

/**
 * @param {Float32Array} cells
 * @param {number} step From a cell to its neighbour.
 */
const blurred = (cells, step) => cells.map((_, i) => BLUR.reduce((sum, weight, n) => sum + weight * (cells[i + (n - 2) * step] ?? 0), 0));

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {import('./cloud.js').Cloud} cloud
 */
export function drawHeat(pen, cloud) {
  // Cells are fixed to the world, so that they don't shimmer in a pan.
  const cell = 2 ** Math.ceil(Math.log2(CELL_PIXELS / camera.scale));
  const bounds = camera.bounds(8 * CELL_PIXELS);
  const [left, top] = [bounds.left, bounds.top].map((edge) => Math.floor(edge / cell) * cell);
  const [columns, rows] = [bounds.right - left, bounds.bottom - top].map((size) => Math.ceil(size / cell));
  const counts = new Float32Array(columns * rows);
  for (const [start, end] of cloud.runs(bounds)) {
    for (let i = start; i < end; i++) {
      const column = Math.floor((cloud.xy[2 * i] + cloud.origin[0] - left) / cell);
      const row = Math.floor((cloud.xy[2 * i + 1] + cloud.origin[1] - top) / cell);
      if (column >= 0 && column < columns && row >= 0 && row < rows) counts[row * columns + column]++;
    }
  }
  const density = blurred(blurred(counts, 1), columns);
  const peak = density.reduce((a, b) => Math.max(a, b), 1);

  const [low, high] = [channels('heat-low'), channels('heat-high')];
  const image = new ImageData(columns, rows);
  density.forEach((value, i) => {
    const heat = Math.sqrt(value / peak);
    for (let channel = 0; channel < 3; channel++) image.data[4 * i + channel] = low[channel] + (high[channel] - low[channel]) * heat;
    image.data[4 * i + 3] = 190 * Math.min(1, 1.6 * heat);
  });
  const small = el('canvas', {width: columns, height: rows});
  small.getContext('2d')?.putImageData(image, 0, 0);
  const [x, y] = camera.toScreen([left, top]);
  pen.drawImage(small, x, y, columns * cell * camera.scale, rows * cell * camera.scale);
}
