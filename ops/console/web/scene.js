// What the map shows, kept in step with the view.
import {askPacket, of} from './api.js';
import {fit, followLink} from './camera.js';
import {Cloud} from './cloud.js';
import {complain} from './dom.js';
import {suggestions} from './filter-bar.js';
import {Outage} from './failure.js';
import {reading} from './filter.js';
import {outline} from './outline.js';
import {HIDDEN} from './raster.js';
import * as view from './view.js';
/** @import {Layer, Packet} from './api.js' */
/** @import {Cell, Region, SceneHeading} from './schema.js' */

/** @typedef {{name: string, on: boolean, polygons: number[][][], bounds: import('./cloud.js').Bounds}} Outlined */
/** @typedef {{path: string, cloud: Cloud, tones: Uint8Array, cells: Cell[]}} Design */

export const TONES = ['tone-0', 'tone-1', 'tone-2', 'tone-3'];
const NOTHING = Cloud.of([]);
/** @type {Design} */
const NO_DESIGN = {path: '', cloud: NOTHING, tones: new Uint8Array(), cells: []};

const empty = () => ({
  seq: 0,
  time: '',
  design: NO_DESIGN,
  /** The design's tones, with the instances that don't stand as designed hidden, and the number of the others. */
  tones: NO_DESIGN.tones,
  standing: 0,
  /** @type {Record<string, Cloud>} By the name of their glyph. */
  marks: {},
  /** @type {Layer[]} Where the moved instances were, and where they are. */
  moves: [],
  /** @type {Record<string, Outlined[]>} */
  regions: {areas: [], triggers: []},
  /** @type {SceneHeading['labels']} */
  labels: [],
});

export const scene = {
  ...empty(),
  /** Rises with every change. */
  version: 0,
  heat: NOTHING,
  heatIsCut: false,
  gone: NOTHING,
  goneIsCut: false,
  /** @type {Record<string, Cloud>} A rollback's restored and conflict. */
  preview: {},
  /** @type {Record<string, number>} How many of each there are, of which the map may show fewer. */
  previewed: {},
  /** @type {number[][]} Two corners of the box that is being dragged. */
  dragged: [],
};

/** @param {Partial<typeof scene>} changes */
export function change(changes) {
  Object.assign(scene, changes, {version: scene.version + 1});
  view.notify();
}

export function fitLevel() {
  // Regions count only in a level without instances, since one may be far larger than all that it holds.
  const regions = scene.design.cloud.size ? [] : Object.values(scene.regions).flat();
  const corners = Cloud.of([...regions.flatMap((region) => region.polygons.flat()), ...scene.design.cells.flatMap(({min, max}) => [min, max])]);
  fit([scene.design.cloud, corners, ...Object.values(scene.marks)].filter((cloud) => cloud.size).map((cloud) => cloud.bounds));
}

/**
 * @param {string} path
 * @returns {Promise<Design>}
 */
async function loadDesign(path) {
  if (path === scene.design.path) return scene.design;
  if (!path) return NO_DESIGN;
  /** @type {Packet<{runs: {mesh: string, count: number}[], cells: Cell[]}>} */
  const {about, layers} = await askPacket(path);
  const cloud = new Cloud(layers.design);
  const tones = new Uint8Array(cloud.size);
  /** @type {Map<string, number>} */
  const meshes = new Map();
  let instance = 0;
  for (const {mesh, count} of about.runs) {
    const tone = meshes.get(mesh) ?? meshes.size % TONES.length;
    meshes.set(mesh, tone);
    for (const end = instance + count; instance < end; instance++) tones[cloud.sorted[instance]] = tone;
  }
  suggestions.mesh = [...meshes.keys()];
  return {path, cloud, tones, cells: about.cells};
}

/** @param {Region} region */
function outlined({name, on, shapes}) {
  const polygons = shapes.map(outline);
  return {name, on, polygons, bounds: Cloud.of(polygons.flat()).bounds};
}

/**
 * It isn't aborted, so that a dragged slider shows the moments on its way.
 * @param {{world: string, scope: {map: string, level: string} | null, seq: string | number}} wanted
 */
async function load({world, scope, seq}) {
  /** @type {Packet<SceneHeading>} */
  const {about, layers: {movedFrom, ...marks}, indexes} = await askPacket(of(world, 'scene'), {query: {...scope, seq}});
  const design = await loadDesign(about.design);
  if (world !== view.world() || JSON.stringify(scope) !== JSON.stringify(view.scope())) return;
  if (!about.levels && view.get('at')) complain(`"${scope?.map || scope?.level}" did not exist at that moment. Choose its whole map, or a later moment.`);
  const tones = design.tones.slice();
  let standing = tones.length;
  for (let run = 0; run < indexes.length; run += 2) {
    for (let i = indexes[run]; i < indexes[run] + indexes[run + 1]; i++) {
      if (tones[design.cloud.sorted[i]] !== HIDDEN) standing--;
      tones[design.cloud.sorted[i]] = HIDDEN;
    }
  }
  suggestions.area = about.areas.map((area) => area.name);
  change({
    seq: about.seq, time: about.time, labels: about.labels, design, tones, standing, moves: [movedFrom, marks.moved],
    marks: Object.fromEntries(Object.entries(marks).map(([kind, layer]) => [kind, new Cloud(layer)])),
    regions: {areas: about.areas.map(outlined), triggers: about.triggers.map(outlined)},
  });
  if (!followLink()) fitLevel();
}

export function startScene() {
  view.watch(() => [view.get('world'), view.scope()], () => change(empty()));
  view.watch(() => view.world() && view.scope() && {world: view.world(), scope: view.scope(), seq: view.get('at') || view.known.head},
    load, (error) => {
      if (!(error instanceof Outage)) change(empty());
      complain(error);
    });

  view.watch(() => ({world: view.world(), body: view.isOn('heat') && reading()?.shown}), async ({world, body}, signal) => {
    change({heat: NOTHING});
    if (!body) return;
    /** @type {Packet<{cut: boolean}>} */
    const {about, layers} = await askPacket(of(world, 'heat'), {body, signal});
    change({heat: new Cloud(layers.heat), heatIsCut: about.cut});
  });
}
