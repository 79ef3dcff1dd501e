// The choice of a map or a level.
import {ask, of} from './api.js';
import {byId, complain, dismiss, el, field, fill, option} from './dom.js';
import * as view from './view.js';

/** @typedef {{maps: Record<string, string[]>, renamed: Record<string, string>}} Places */

let places = {
  world: '',
  /** @type {Map<string, string[]>} The levels of each streamed map. */
  maps: new Map(),
  /** @type {Map<string, string>} The streamed map of each level, or ''. */
  mapOf: new Map(),
  /** @type {Map<string, string>} */
  renamed: new Map(),
  version: 0,
};

/** Set while the world lacks the link's map or level. */
let isMissing = false;

export const placesVersion = () => places.version;

/** @param {string} name A level's or a map's, of any time. */
export const nameToday = (name) => places.renamed.get(name) ?? name;

/** Reports whether the link has got its map or level, if the world has any. */
export const isSettled = () => Boolean(view.world()) && places.world === view.world() && Boolean(view.scope() || !places.mapOf.size);

/** @param {string} level */
export function isShown(level) {
  const today = nameToday(level);
  return view.get('map') ? places.mapOf.get(today) === view.get('map') : today === view.get('level');
}

/**
 * Goes to a view that has a level, unless this one has, or the level is gone.
 * @param {string} level
 */
export function show(level) {
  const today = nameToday(level);
  const map = places.mapOf.get(today);
  if (map === undefined || isShown(level)) return;
  view.set({map, level: map ? null : today, camera: null});
}

async function load() {
  const world = view.world();
  if (!world) return;
  /** @type {Places} */
  const answer = await ask(of(world, 'places'));
  const maps = new Map(Object.entries(answer.maps).filter(([name, levels]) => levels.some((level) => level !== name)));
  /** @type {Map<string, string>} */
  const mapOf = new Map();
  for (const [name, levels] of Object.entries(answer.maps)) {
    for (const level of levels) mapOf.set(level, maps.has(name) ? name : '');
  }
  places = {world, maps, mapOf, renamed: new Map(Object.entries(answer.renamed)), version: places.version + 1};
  offer();
  view.notify();
}

function offer() {
  /**
   * @param {string} label
   * @param {string} setting
   * @param {Iterable<string>} names
   */
  const group = (label, setting, names) => el('optgroup', {label}, ...[...names].sort().map((name) => option(`${setting}=${name}`, name)));
  fill(byId('place'), places.maps.size > 0 && group('Maps', 'map', places.maps.keys()), group('Levels', 'level', places.mapOf.keys()));
}

/** Gives the link a place if it has none, and today's name if it has an earlier one. */
function settle() {
  if (!view.scope()) {
    const [map] = places.maps.keys();
    const [level] = places.mapOf.keys();
    if (map ?? level) view.set(map ? {map} : {level}, {transient: true});
    return;
  }
  const setting = view.get('map') ? 'map' : 'level';
  const name = view.get(setting);
  if (places.renamed.has(name)) {
    view.set({[setting]: nameToday(name)}, {transient: true});
    return;
  }
  // A level that isn't streamed is a map by itself.
  const isWhole = places.mapOf.get(name) === '';
  if (setting === 'map' && isWhole) {
    view.set({map: null, level: name}, {transient: true});
    return;
  }
  const wasMissing = isMissing;
  isMissing = !(setting === 'map' ? places.maps : places.mapOf).has(name);
  if (isMissing) complain(`World ${places.world} has no ${setting} "${name}" now. Choose one from the list.`);
  else if (wasMissing) dismiss();
  field('place').value = `${setting}=${name}`;
}

export function startPlaces() {
  field('place').onchange = () => {
    const [, setting, name] = /^(\w+)=(.*)$/s.exec(field('place').value) ?? [];
    view.set({map: null, level: null, [setting]: name, camera: null, story: null, done: null});
  };
  byId('place').onfocus = () => load().catch(complain);
  view.watch(() => view.world() && [view.world(), view.known.design, !view.scope() && view.known.head], load);
  view.watch(() => view.world() && places.world === view.world() && [view.scope(), places.version], settle);
}
