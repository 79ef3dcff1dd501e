// What the pointer, the keyboard and the tools do to the map.
import {camera, pan, zoom} from './camera.js';
import {byId, complain} from './dom.js';
import {pick} from './picking.js';
import {change, fitLevel, scene} from './scene.js';
import * as view from './view.js';
import {place} from './wording.js';

/** A press that moves fewer pixels than this is a click. */
const CLICK_SLACK = 4;
const KEY_PIXELS = 60;
const ZOOM_STEP = 1.5;

const canvas = byId('map');
const boxTool = byId('box-tool');

/** @param {boolean} on */
function useBoxTool(on) {
  boxTool.ariaPressed = String(on);
  canvas.classList.toggle('boxing', on);
}

function finishBox() {
  const corners = scene.dragged.flat().map((n) => Number(n.toFixed(1)));
  change({dragged: []});
  useBoxTool(false);
  if (corners[0] !== corners[2] && corners[1] !== corners[3]) {
    view.set({box: corners.join(), tab: view.tab() === 'rollback' ? 'rollback' : 'history', undo: null, done: null});
  }
}

function startPointer() {
  /** @type {{start: number[], last: number[], boxing: boolean, moved: boolean} | null} */
  let press = null;
  /** @param {MouseEvent} event */
  const pixelOf = (event) => [event.offsetX, event.offsetY];

  canvas.onpointerdown = (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    press = {start: pixelOf(event), last: pixelOf(event), boxing: event.shiftKey || boxTool.ariaPressed === 'true', moved: false};
  };
  canvas.onpointermove = (event) => {
    const [x, y] = pixelOf(event);
    byId('pointer').textContent = place(camera.toWorld([x, y]));
    if (!press || !event.isPrimary) return;
    press.moved ||= Math.hypot(x - press.start[0], y - press.start[1]) >= CLICK_SLACK;
    if (!press.moved) return;
    if (press.boxing) change({dragged: [camera.toWorld(press.start), camera.toWorld([x, y])]});
    else pan(press.last[0] - x, press.last[1] - y);
    press.last = [x, y];
  };
  canvas.onpointerup = () => {
    if (press && !press.moved) pick(camera.toWorld(press.start)).catch(complain);
    else if (press?.boxing) finishBox();
    press = null;
  };
  canvas.onpointercancel = () => {
    press = null;
    change({dragged: []});
  };
  canvas.onpointerleave = () => byId('pointer').replaceChildren();
  canvas.addEventListener('wheel', (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    zoom(2 ** (-pixels / 300), camera.toWorld(pixelOf(event)));
  }, {passive: false});
}

function startKeyboard() {
  const centre = () => [camera.x, camera.y];
  canvas.onkeydown = (event) => {
    const step = event.shiftKey ? KEY_PIXELS / 10 : KEY_PIXELS;
    /** @type {Record<string, () => void>} */
    const actions = {
      'arrowleft': () => pan(-step, 0),
      'arrowright': () => pan(step, 0),
      'arrowup': () => pan(0, -step),
      'arrowdown': () => pan(0, step),
      '+': () => zoom(ZOOM_STEP),
      '=': () => zoom(ZOOM_STEP),
      '-': () => zoom(1 / ZOOM_STEP),
      '0': fitLevel,
      'enter': () => pick(centre()).catch(complain),
      'b': () => (scene.dragged.length ? finishBox() : change({dragged: [centre(), centre()]})),
      'escape': () => change({dragged: []}),
    };
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    if (scene.dragged.length) change({dragged: [scene.dragged[0], centre()]});
  };
}

export function startGestures() {
  startPointer();
  startKeyboard();
  boxTool.onclick = () => useBoxTool(boxTool.ariaPressed !== 'true');
  byId('zoom-in').onclick = () => zoom(ZOOM_STEP);
  byId('zoom-out').onclick = () => zoom(1 / ZOOM_STEP);
  byId('fit').onclick = fitLevel;
  byId('heat').onclick = () => view.set({heat: view.get('heat') === 'on' ? null : 'on'});
  view.watch(() => [view.get('heat')], ([heat]) => {
    byId('heat').ariaPressed = String(heat === 'on');
  });
}
