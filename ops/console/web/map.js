// Draws the map whenever what it shows has changed.
import {camera, followLink} from './camera.js';
import {byId} from './dom.js';
import {GLYPHS} from './glyphs.js';
import {drawHeat} from './heat.js';
import {drawOverlay} from './overlay.js';
import {Raster} from './raster.js';
import {TONES, scene} from './scene.js';
import {theme} from './theme.js';
import * as view from './view.js';
import {length} from './wording.js';

const canvas = /** @type {HTMLCanvasElement} */ (byId('map'));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', {alpha: false}));
let raster = new Raster(1, 1, 1);

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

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
  raster.clear(step);

  const dot = scene.design.cloud.size ? clamp(0.27 * scene.design.cloud.spacing * camera.scale, 1, 7) : 4;
  if (shows('design')) raster.draw(scene.design.cloud, 'design', dot, TONES, scene.tones);
  const mark = clamp(1.15 * dot, 3, 7);
  /** @type {Record<string, number>} */
  const radii = {actor: 5, spawned: 5.5, destroyed: 5, restored: 1.3 * mark + 2, conflict: 1.5 * mark + 4};
  const layers = Object.entries({...scene.marks, ...scene.preview}).filter(([kind]) => shows(kind));
  // In a dense design only its hue would tell a mark from the rest, so each gets a disc of bare ground.
  if (dot < 3) for (const [kind, cloud] of layers) raster.draw(cloud, 'design', (radii[kind] ?? mark) + 1.5, ['ground']);
  for (const [kind, cloud] of layers) raster.draw(cloud, kind, radii[kind] ?? mark, [GLYPHS[kind].colour]);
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
