// The choice between the two kinds of repair, and of the moment that a place is put back to.
import {byId, field, onSubmit} from './dom.js';
import {scene} from './scene.js';
import {resolve} from './timeline.js';
import * as view from './view.js';

export const isRevert = () => view.choice('mode', ['rollback', 'revert']) === 'revert';

/** @param {'rollback' | 'revert'} mode */
export const beginRepair = (mode) => ({tab: 'rollback', mode: mode === 'revert' ? mode : null, undo: null, force: null, done: null});

/** @param {string} to A preview's marks belong on the present, so the map goes there. */
const preview = (to) => view.set({...beginRepair('revert'), to, at: null});

export function startRevert() {
  byId('mode-rollback').onclick = () => view.set(beginRepair('rollback'));
  byId('mode-revert').onclick = () => view.set(beginRepair('revert'));
  byId('to-shown').onclick = () => preview(String(scene.seq));
  onSubmit('revert', async () => preview((await resolve(field('revert-to').value)).text));
  // The preview of another moment than the field's must not be there to confirm.
  field('revert-to').oninput = () => view.set({to: null});
  view.watch(() => [view.get('to')], ([to]) => {
    if (to || document.activeElement !== field('revert-to')) field('revert-to').value = to;
  });
  view.watch(() => [view.get('mode'), view.get('undo') || view.get('done'), view.get('at')], ([mode, other, at]) => {
    byId('mode-rollback').ariaPressed = String(!other && mode !== 'revert');
    byId('mode-revert').ariaPressed = String(!other && mode === 'revert');
    byId('revert').hidden = Boolean(other) || mode !== 'revert';
    field('to-shown').disabled = !at;
  });
}
