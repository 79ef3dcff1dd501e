// Draws the map whenever what it shows has changed.
import {camera, followLink} from './camera.js';
import {byId} from './dom.js';
import {GLYPHS} from './glyphs.js';
import {drawHeat} from './heat.js';
import {drawOverlay} from './overlay.js';
import {Raster} from './raster.js';
import {TONES, scene} from './scene.js';
import {HALO, radiusOf} from './sizes.js';
import {theme} from './theme.js';
import * as view from './view.js';
import {length} from './wording.js';

const canvas = /** @type {HTMLCanvasElement} */ (byId('map'));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', {alpha: false}));
let raster = new Raster(1, 1, 1);

/** Returns a round length of 60 to 150 pixels, in centimetres. */
function gridStep() {
  const least = 60 / camera.scale, power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

function draw() {
  const hidden = view.getAll('hide');
  /** @param {string} kind */
  const shows = (kind) => !hidden.includes(kind);
  const step = gridStep();
  const cells = shows('cells') ? scene.design.cells : [];
  raster.clear(cells.length ? 0 : step);

  const dot = radiusOf('design');
  if (shows('design')) raster.draw(scene.design.cloud, 'design', dot, TONES, scene.tones);
  raster.frame(cells, GLYPHS.cells.colour);
  const layers = Object.entries({gone: scene.gone, ...scene.marks, ...scene.preview}).filter(([kind]) => shows(kind));
  // In a dense design only its hue would tell a mark from the rest, so each gets a disc of bare ground.
  if (dot < 3) for (const [kind, cloud] of layers) raster.draw(cloud, 'design', radiusOf(kind) + HALO, ['ground']);
  for (const [kind, cloud] of layers) raster.draw(cloud, kind, radiusOf(kind), [GLYPHS[kind].colour]);
  raster.show(pen);

  pen.setTransform(raster.ratio, 0, 0, raster.ratio, 0, 0);
  if (scene.heat.size && shows('heat')) drawHeat(pen, scene.heat);
  drawOverlay(pen, shows);
  byId('scale').style.width = `${Math.round(step * camera.scale)}px`;
  byId('scale').textContent = length(step);
}

function resize() {
  const ratio = Math.min(devicePixelRatio, 2);
  Object.assign(camera, {width: Math.max(canvas.clientWidth, 1), height: Math.max(canvas.clientHeight, 1)});
  Object.assign(canvas, {width: Math.round(camera.width * ratio), height: Math.round(camera.height * ratio)});
  raster = new Raster(canvas.width, canvas.height, ratio);
  draw();
}

export function startMap() {
  resize();
  new ResizeObserver(resize).observe(canvas);
  let frame = 0;
  view.watch(() => [view.entries(), scene.version, theme()], () => {
    followLink();
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      draw();
    });
  });
}
