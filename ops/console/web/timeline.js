// The slider over the world's activity, with play and live.
import {ask, of} from './api.js';
import {byId, el, field, fill, onSubmit} from './dom.js';
import {reading, zone} from './filter.js';
import {scene} from './scene.js';
import * as view from './view.js';
import {count, exactTime, time} from './wording.js';

/** The slider's stops within a bar. They share its events equally, so that a burst can be taken apart. */
const STOPS = 10;
const PLAY_MILLISECONDS = 80;
const PLAY_STOPS = 4;

const slider = field('slider');
/** @type {number[]} Bar i holds the events after edges[i], through edges[i + 1]. */
let edges = [0, 0];
let player = 0;
let isDragging = false;

const lastStop = () => (edges.length - 1) * STOPS;
const shownSeq = () => Number(view.get('at')) || view.known.head;

/** @param {number} stop */
function seqAt(stop) {
  const bar = Math.min(Math.floor(stop / STOPS), edges.length - 2);
  return Math.max(1, Math.round(edges[bar] + (edges[bar + 1] - edges[bar]) * (stop / STOPS - bar)));
}

/** @param {number} seq */
function stopOf(seq) {
  let stop = 0;
  while (stop < lastStop() && seqAt(stop) < seq) stop++;
  return stop;
}

function placeSlider() {
  // Many stops may show one seq; the slider stays at whichever the user chose.
  if (!view.get('at')) slider.valueAsNumber = lastStop();
  else if (seqAt(slider.valueAsNumber) !== shownSeq()) slider.valueAsNumber = stopOf(shownSeq());
  [...byId('bars').children].forEach((bar, i) => bar.classList.toggle('past', edges[i] < shownSeq()));
}

/** @param {{world: string, since: string, until: string}} wanted */
async function loadActivity({world, since, until}) {
  /** @type {{from: string, to: string, edges: number[]}} */
  const activity = await ask(of(world, 'activity'), {query: {since, until}});
  edges = activity.edges;
  const sizes = edges.slice(1).map((edge, i) => edge - edges[i]);
  const peak = Math.max(...sizes, 1);
  fill(byId('bars'), ...sizes.map((size) => {
    const bar = el('div');
    bar.style.height = size ? `${Math.max(4, 100 * Math.sqrt(size / peak))}%` : '0';
    return bar;
  }));
  byId('from').textContent = exactTime(activity.from);
  byId('to').textContent = exactTime(activity.to);
  slider.max = String(lastStop());
  placeSlider();
}

function pause() {
  clearInterval(player);
  player = 0;
  byId('play').textContent = 'Play';
  view.notify();
}

function play() {
  let stop = shownSeq() >= seqAt(lastStop()) ? 0 : stopOf(shownSeq());
  const advance = () => view.set({at: seqAt(stop)}, {transient: true});
  advance();
  byId('play').textContent = 'Pause';
  player = setInterval(() => {
    if (shownSeq() !== seqAt(stop)) stop = stopOf(shownSeq());
    if (!view.get('at') || stop === lastStop()) return pause();
    if (view.get('level') && scene.seq !== shownSeq()) return;
    // Quiet stretches are skipped.
    stop = Math.min(Math.max(stop + PLAY_STOPS, stopOf(shownSeq() + 1)), lastStop());
    advance();
  }, PLAY_MILLISECONDS);
}

/** @param {number} seq */
export function travel(seq) {
  pause();
  view.set({at: Math.max(seq, 1)});
}

/**
 * Has the service read a moment, as the commands do.
 * @param {string} text
 * @returns {Promise<{seq: number, text: string}>}
 */
export const resolve = async (text) => ask(of(await view.knownWorld(), 'moment'), {query: {text, zone}});

export function startTimeline() {
  slider.onpointerdown = () => {
    isDragging = true;
  };
  slider.onpointerup = slider.onpointercancel = () => {
    isDragging = false;
    view.notify();
  };
  slider.oninput = () => {
    pause();
    view.set({at: seqAt(slider.valueAsNumber)}, {transient: true});
  };
  byId('play').onclick = () => (player ? pause() : play());
  byId('step-back').onclick = () => travel(shownSeq() - 1);
  byId('step-on').onclick = () => travel(Math.min(shownSeq() + 1, view.known.head));
  byId('live').onclick = () => view.set({at: view.get('at') ? null : view.known.head});
  onSubmit('go', async () => {
    const text = field('go-to').value;
    travel((await resolve(text)).seq);
    if (field('go-to').value === text) field('go-to').value = '';
  });

  // The bars hold still only while the slider is moving over them.
  let head = 0;
  view.watch(() => {
    if (!isDragging && !player) head = view.known.head;
    const filter = reading()?.filter;
    return filter && {world: view.world(), since: filter.since ?? '', until: filter.until ?? '', head};
  }, loadActivity);
  view.watch(() => [view.get('at'), scene.seq, view.known.head], ([at]) => {
    byId('live').ariaPressed = String(!at);
    slider.ariaValueText = scene.seq ? `${time(scene.time)}, seq ${scene.seq}` : '';
    fill(byId('moment'), ...scene.seq ? [el('b', {}, exactTime(scene.time)), el('span', {className: 'faint'}, ` · seq ${count(scene.seq)} of ${count(view.known.head)}`)] : []);
    placeSlider();
  });
}
