// Redraws a panel without getting in the user's way. A click is lost if its button moves between press and release,
// so a panel that is being pressed waits for that.
import {morph} from './morph.js';

/** @type {Element | null} */
let pressed = null;
/** @type {Map<HTMLElement, Node[]>} */
const waiting = new Map();

/**
 * @param {HTMLElement} parent
 * @param {Node[]} children
 */
export function redraw(parent, children) {
  if (pressed?.contains(parent)) {
    waiting.set(parent, children);
    return;
  }
  waiting.delete(parent);
  const focused = document.activeElement;
  const hadFocus = parent.contains(focused);
  morph(parent, children);
  if (!hadFocus || focused === document.activeElement) return;
  // The control has moved, or is gone. The keyboard then goes on from its panel.
  const heir = focused?.isConnected ? focused : parent.closest('[tabindex]');
  if (heir instanceof HTMLElement) heir.focus({preventScroll: true});
}

function release() {
  pressed = null;
  for (const [parent, children] of waiting) redraw(parent, children);
}

addEventListener('pointerdown', ({target, button}) => {
  // An open list of options swallows the release.
  const holds = button === 0 && target instanceof Element && !target.closest('select');
  pressed = holds ? target.closest('aside, #filter, #legend') : null;
}, true);
// The click comes right after the release, and before any timer.
for (const type of ['pointerup', 'pointercancel']) addEventListener(type, () => setTimeout(release), true);
addEventListener('blur', release);
