// The Story panel: all that happened to one instance or actor.
import {ask, of} from './api.js';
import {camera} from './camera.js';
import {byId, el, failIn, fill, heading, hint, name, row, spacer} from './dom.js';
import {entries, eventEntry} from './entries.js';
import {theme} from './theme.js';
import * as view from './view.js';
import {place, words} from './wording.js';
/** @import {Story, StoryRequest} from './schema.js' */

/** @typedef {{story: StoryRequest, at: number[]}} Picked */

const REACH_PIXELS = 14;
const MAX_EVENTS = 200;

/** @returns {Picked | null} */
function picked() {
  try {
    const parsed = JSON.parse(view.get('story'));
    return parsed.story && parsed.at.length === 2 ? parsed : null;
  } catch {
    return null;
  }
}

export function pickedPlace() {
  const thing = view.tab() === 'story' ? picked() : null;
  return thing?.story.level === view.get('level') ? thing.at : null;
}

/** @param {number[]} at Where to look for something to tell of. */
export async function pick([x, y]) {
  if (!view.world() || !view.get('level')) return;
  /** @type {Picked | null} */
  const thing = await ask(of(view.world(), 'pick'), {query: {level: view.get('level'), seq: view.get('at'), x, y, reach: REACH_PIXELS / camera.scale}});
  view.set(thing ? {story: JSON.stringify(thing), tab: 'story'} : {story: null});
}

/**
 * @param {Story} story
 * @param {string} [actor]
 */
function told({instance, mesh, standing, summary, events = [], cut}, actor) {
  return [
    el('div', {className: 'card'},
      row(el('h3', {}, name(mesh ?? actor ?? 'Instance')), spacer(), el('span', {className: 'badge'}, `now ${words(standing)}`)),
      instance && el('p', {className: 'faint'}, name(`${instance.actor} / ${instance.component}`), ` at ${place(instance.at)}`, instance.nth ? `, nth ${instance.nth}` : ''),
      summary && el('p', {}, name(summary))),
    heading('Events, oldest first'),
    (cut || events.length > MAX_EVENTS) && hint('The oldest events are left out.'),
    events.length ? entries(events.slice(-MAX_EVENTS).map(eventEntry)) : hint('Nobody has touched it.'),
  ];
}

export function startStory() {
  const panel = byId('story');
  const select = () => view.tab() === 'story' && view.world() && {world: view.world(), thing: picked(), head: view.known.head, theme: theme()};
  view.watch(select, async ({world, thing}) => {
    if (!thing) return fill(panel, hint('Click an instance or an actor on the map. With the keyboard, move it under the ring and press Enter.'));
    /** @type {Story} */
    const story = await ask(of(world, 'story'), {body: thing.story});
    fill(panel, ...told(story, thing.story.actor),
      ...(story.others ?? []).flatMap((other) => [heading('Also in this place'), ...told(other)]),
      story.others_cut && hint('More has been in this place.'));
  }, failIn(panel));
}
