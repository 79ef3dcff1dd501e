// Stamps points into pixels. A canvas call for each point is many times slower, and WebGL is slow where there is no GPU.
import {camera} from './camera.js';
import {paintGlyph} from './glyphs.js';
import {channels} from './theme.js';
/** @import {Cloud} from './cloud.js' */

/** The largest glyph's reach in device pixels. The buffer has twice that all round, so no stamp needs clipping. */
const REACH = 32;
/** How many pixels a layer may touch in a frame. Beyond that its glyphs shrink, down to single pixels. */
const PIXEL_BUDGET = 900_000;
/** Of a design with more points than this in view, an even sample is drawn. */
const SAMPLE = 260_000;

/** In device pixels. */
const SMALLEST_CELL = 4;

/** In a cloud's tones: leave the point out. */
export const HIDDEN = 255;

/** @param {string} variable */
function packed(variable) {
  const [red, green, blue] = channels(variable);
  return 0xff << 24 | blue << 16 | green << 8 | red;
}

export class Raster {
  /** @type {Map<string, Int32Array>} */
  #stamps = new Map();

  /**
   * @param {number} width In device pixels.
   * @param {number} height
   * @param {number} ratio Device pixels to a CSS pixel.
   */
  constructor(width, height, ratio) {
    this.ratio = ratio;
    this.image = new ImageData(width + 4 * REACH, height + 4 * REACH);
    this.pixels = new Int32Array(this.image.data.buffer);
  }

  /** @param {number} step Centimetres between the lines of the grid, or 0 for none. */
  clear(step) {
    const {pixels, ratio, image: {width, height}} = this;
    if (!step) {
      pixels.fill(packed('ground'));
      return;
    }
    const line = packed('grid');
    const gap = step * camera.scale * ratio;
    const [firstX, firstY] = camera.toScreen([camera.x - camera.x % step, camera.y - camera.y % step]).map((n) => (n * ratio + 2 * REACH) % gap);
    pixels.fill(packed('ground'), 0, width);
    for (let x = firstX; x < width; x += gap) pixels[x | 0] = line;
    for (let y = 1; y < height; y++) pixels.copyWithin(y * width, 0, width);
    for (let y = firstY; y < height; y += gap) pixels.fill(line, (y | 0) * width, (y + 1 | 0) * width);
  }

  /**
   * Outlines some cells, if they are large enough for that to hide little.
   * @param {import('./schema.js').Cell[]} cells
   * @param {string} variable
   */
  frame(cells, variable) {
    const {pixels, ratio, image: {width, height}} = this;
    const line = packed(variable);
    const scale = camera.scale * ratio;
    const [originX, originY] = camera.toScreen([camera.x, camera.y]).map((n) => n * ratio + 2 * REACH);
    /** @param {number} x */
    const column = (x) => Math.min(Math.max((x - camera.x) * scale + originX, 0), width - 1) | 0;
    /** @param {number} y */
    const row = (y) => Math.min(Math.max((y - camera.y) * scale + originY, 0), height - 1) | 0;
    for (const {min, max} of cells) {
      // A side that is out of view falls on the buffer's margin.
      const left = column(min[0]), right = column(max[0]), top = row(min[1]), bottom = row(max[1]);
      if (right - left < SMALLEST_CELL && bottom - top < SMALLEST_CELL) continue;
      pixels.fill(line, top * width + left, top * width + right);
      pixels.fill(line, bottom * width + left, bottom * width + right);
      for (let y = top; y <= bottom; y++) pixels[y * width + left] = pixels[y * width + right] = line;
    }
  }

  /**
   * Returns pairs of an offset in the buffer and an opacity out of 256.
   * @param {string} kind
   * @param {number} radius In device pixels.
   */
  #stamp(kind, radius) {
    const rounded = Math.round(radius * 4) / 4;
    if (rounded < 1) return Int32Array.of(0, kind === 'design' ? 110 + 180 * rounded : 256);
    let stamp = this.#stamps.get(kind + rounded);
    if (!stamp) {
      const half = Math.min(Math.ceil(rounded * 1.4), REACH), size = 2 * half + 1;
      const {data} = /** @type {CanvasRenderingContext2D} */ (paintGlyph(kind, rounded, size).getContext('2d')).getImageData(0, 0, size, size);
      const pairs = [];
      for (let i = 0; i < size * size; i++) {
        const opacity = data[4 * i + 3] * (kind === 'design' ? 0.9 : 256 / 255);
        if (opacity > 12) pairs.push((Math.floor(i / size) - half) * this.image.width + i % size - half, opacity);
      }
      this.#stamps.set(kind + rounded, stamp = Int32Array.from(pairs));
    }
    return stamp;
  }

  /**
   * @param {Cloud} cloud
   * @param {string} kind
   * @param {number} radius In CSS pixels.
   * @param {string[]} colours
   * @param {Uint8Array | null} tones For each point, which of the colours it has, or HIDDEN.
   */
  draw(cloud, kind, radius, colours, tones = null) {
    const {pixels, ratio, image: {width, height}} = this;
    const runs = cloud.runs(camera.bounds(REACH / ratio));
    const inView = runs.reduce((sum, [start, end]) => sum + end - start, 0);
    if (!inView) return;
    // Changes are never sampled: a single one may be what support is looking for.
    const stride = tones ? Math.ceil(inView / SAMPLE) : 1;
    const stamp = this.#stamp(kind, Math.min(radius * ratio, Math.sqrt(PIXEL_BUDGET * ratio * stride / inView / Math.PI) - 0.5));
    const palette = Int32Array.from(colours, packed);
    const [left, top] = camera.toScreen(cloud.origin).map((n) => n * ratio + 2 * REACH);
    const scale = camera.scale * ratio, {xy} = cloud;

    for (const [start, end] of runs) {
      for (let i = Math.ceil(start / stride) * stride; i < end; i += stride) {
        const x = xy[2 * i] * scale + left, y = xy[2 * i + 1] * scale + top, tone = tones ? tones[i] : 0;
        if (x < REACH || y < REACH || x >= width - REACH || y >= height - REACH || tone === HIDDEN) continue;
        const centre = (y | 0) * width + (x | 0), redBlue = palette[tone] & 0xff00ff, green = palette[tone] & 0xff00;
        for (let s = 0; s < stamp.length; s += 2) {
          const at = centre + stamp[s], over = stamp[s + 1], under = 256 - over, old = pixels[at];
          pixels[at] = 0xff << 24 |
            (Math.imul(old & 0xff00ff, under) + Math.imul(redBlue, over)) >>> 8 & 0xff00ff |
            ((old & 0xff00) * under + green * over) >>> 8 & 0xff00;
        }
      }
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  show(pen) {
    pen.putImageData(this.image, -2 * REACH, -2 * REACH);
  }
}
