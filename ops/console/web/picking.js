// Finds what a click on the map means: the thing that is drawn on top there.
import {ask, of} from './api.js';
import {camera} from './camera.js';
import {GLYPHS} from './glyphs.js';
import {goneThings} from './gone.js';
import {scene} from './scene.js';
import {HALO, radiusOf} from './sizes.js';
import * as view from './view.js';
/** @import {Thing} from './schema.js' */

const REACH_PIXELS = 14;
const DRAWN_IN_ORDER = Object.keys(GLYPHS);

/** @type {Thing[]} All that was under the pointer at the last click, the topmost first. */
let stack = [];

/** @param {Thing} thing */
export const linkTo = (thing) => JSON.stringify({story: thing.story, at: thing.at});

/** Returns the stack that the thing in the link was picked from, if this page knows it. */
export const choices = () => (stack.some((thing) => linkTo(thing) === view.get('story')) ? stack : []);

/**
 * @param {Thing[]} things
 * @param {number[]} pointer
 */
function underPointer(things, [x, y]) {
  const hidden = view.getAll('hide');
  const ranked = things.filter(({layer}) => !hidden.includes(layer)).map((thing) => {
    const pixels = Math.hypot(thing.at[0] - x, thing.at[1] - y) * camera.scale;
    const gap = Math.max(0, pixels - radiusOf(thing.layer) - HALO);
    return {thing, pixels, gap, height: DRAWN_IN_ORDER.indexOf(thing.layer)};
  }).filter(({pixels}) => pixels <= REACH_PIXELS);
  ranked.sort((a, b) => a.gap - b.gap || b.height - a.height || a.pixels - b.pixels);
  const [top] = ranked;
  return ranked.filter(({thing, gap}) => gap === 0 || String(thing.at) === String(top.thing.at)).map(({thing}) => thing);
}

/** @param {number[]} at */
export async function pick(at) {
  if (!scene.seq) return;
  const [x, y] = at;
  /** @type {Thing[]} */
  const near = await ask(of(view.world(), 'pick'), {query: {...view.scope(), seq: scene.seq, x, y, reach: REACH_PIXELS / camera.scale}});
  stack = underPointer([...near, ...goneThings()], at);
  view.set(stack.length ? {story: linkTo(stack[0]), tab: 'story'} : {story: null});
}
