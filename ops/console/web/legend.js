// The legend, which counts each layer and switches it.
import {byId, el, fill, keyed} from './dom.js';
import {GLYPHS, icon} from './glyphs.js';
import {scene} from './scene.js';
import {theme} from './theme.js';
import * as view from './view.js';
import {count} from './wording.js';

/** These are listed even when there are none, so that the legend holds still while time passes. */
const ALWAYS = ['design', 'removed', 'moved', 'added'];

/** @param {string} kind */
function sizeOf(kind) {
  if (kind === 'design') return scene.standing;
  if (kind === 'heat') return scene.heat.size;
  if (kind === 'gone') return scene.gone.size;
  if (kind === 'cells') return scene.design.cells.length;
  return scene.regions[kind]?.length ?? scene.marks[kind]?.size ?? scene.previewed[kind] ?? 0;
}

export function startLegend() {
  const select = () => ({
    sizes: Object.keys(GLYPHS).map((kind) => ({kind, size: sizeOf(kind)})).filter(({kind, size}) => scene.seq && (size || ALWAYS.includes(kind))),
    hidden: view.getAll('hide'),
    theme: theme(),
  });
  view.watch(select, ({sizes, hidden}) => fill(byId('legend'), ...sizes.map(({kind, size}) => {
    const shown = !hidden.includes(kind);
    const onclick = () => view.set({hide: shown ? [...hidden, kind] : hidden.filter((other) => other !== kind)});
    const isCut = kind === 'heat' && scene.heatIsCut || kind === 'gone' && scene.goneIsCut;
    return keyed(kind, el('li', {id: `legend-${kind}`}, el('button', {type: 'button', ariaPressed: String(shown), onclick},
      icon(kind), GLYPHS[kind].label, el('span', {className: 'count'}, isCut && 'latest ', count(size)))));
  })));
}
