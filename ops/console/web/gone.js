// Marks where something was removed in the filter's span, and has left no record to draw.
import {ask, of} from './api.js';
import {Cloud} from './cloud.js';
import {reading} from './filter.js';
import {change, scene} from './scene.js';
import * as view from './view.js';
/** @import {Filter, Thing} from './schema.js' */

const MAX_KEPT = 20_000;
/** A mark within so many centimetres of a removal tells what has come of that. */
const SAME_PLACE = 2;
const TELLING_LAYERS = ['removed', 'added', 'spawned', 'destroyed'];

/** The removals so far, newest first, which a live view only adds to. */
let removals = {question: '', through: 0, cut: false, things: /** @type {Thing[]} */ ([])};
/** @type {Thing[]} */
let drawn = [];

export const goneThings = () => drawn;

/** @param {{world: string, span: Filter, design: string, head: number}} wanted */
async function load({world, span, design, head}) {
  const question = JSON.stringify([world, span, design]);
  if (question !== removals.question) removals = {question, through: 0, cut: false, things: []};
  /** @type {{things: Thing[], cut: boolean}} */
  const news = await ask(of(world, 'removals'), {body: span, query: {after: removals.through || '', through: head}});
  const things = news.things.concat(removals.things);
  removals = {question, through: head, cut: removals.cut || news.cut || things.length > MAX_KEPT, things: things.slice(0, MAX_KEPT)};
  view.notify();
}

function draw() {
  const telling = TELLING_LAYERS.flatMap((layer) => scene.marks[layer] ?? []);
  const past = removals.things.filter(({story}) => Number(story.named_at) <= scene.seq);
  drawn = past.filter(({at}) => !telling.some((cloud) => cloud.has(at, SAME_PLACE)));
  change({gone: Cloud.of(drawn.map(({at}) => at)), goneIsCut: removals.cut});
}

export function startGone() {
  view.watch(() => {
    const span = view.scope() && reading()?.span;
    return span && {world: view.world(), span, design: view.known.design, head: view.known.head};
  }, load);
  view.watch(() => [scene.seq, removals.question, removals.through], draw);
}
