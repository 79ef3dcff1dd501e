// The Story panel: all that happened to one instance or actor.
import {ask, of} from './api.js';
import {byId, el, failIn, fill, heading, hint, keyed, name, row, spacer} from './dom.js';
import {entries, entry, eventEntry} from './entries.js';
import {GLYPHS} from './glyphs.js';
import {choices, linkTo} from './picking.js';
import {isShown} from './places.js';
import {theme} from './theme.js';
import {tree} from './tree.js';
import * as view from './view.js';
import {counted, place, words} from './wording.js';
/** @import {Inspected, Story, StoryRequest, Thing} from './schema.js' */

/** @typedef {{story: StoryRequest, at: number[]}} Picked */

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
  return thing && (view.get('map') || isShown(thing.story.level)) ? thing.at : null;
}

/** @param {Thing} thing */
function choice(thing) {
  const link = linkTo(thing);
  const nth = thing.story.instance?.nth;
  const item = entry(thing.layer, [name(thing.name), ` · ${GLYPHS[thing.layer].label.toLowerCase()}`],
    [name(thing.story.level), ` · ${place(thing.at)}`, nth ? `, nth ${nth}` : ''], () => view.set({story: link}));
  item.ariaCurrent = String(link === view.get('story'));
  return keyed(link, item);
}

/**
 * Says why a story has no events. Only a whole log and an unchanged thing show that nobody has touched it.
 * @param {Story} story
 * @param {boolean} isWhole
 */
const silence = ({standing}, isWhole) => hint(isWhole && standing === 'as_designed' ? 'Nobody has touched it.' : 'The kept history has no event of it.');

/**
 * @param {Story} story
 * @param {boolean} isWhole
 * @param {Inspected | null} [record]
 */
function told(story, isWhole, record) {
  const {instance, mesh, level, standing, summary, events = [], cut} = story;
  const where = instance && [name(`${instance.actor} / ${instance.component}`), ` at ${place(instance.at)}`, instance.nth ? `, nth ${instance.nth}` : ''];
  return [
    el('div', {className: 'card'},
      row(el('h3', {}, name(mesh ?? record?.name ?? story.name ?? 'Instance')), spacer(), el('span', {className: 'badge'}, `now ${words(standing)}`)),
      el('p', {className: 'faint'}, level && name(level), level && where && ' · ', ...where ?? []),
      summary && el('p', {}, name(summary))),
    heading('Events, oldest first'),
    (cut || events.length > MAX_EVENTS) && hint('The oldest events are left out.'),
    events.length ? entries(events.slice(-MAX_EVENTS).map(eventEntry)) : silence(story, isWhole),
    record && heading('Its record'),
    record && tree(record, ['Now']),
  ];
}

export function startStory() {
  const panel = byId('told');
  const select = () => view.tab() === 'story' && view.world() && {world: view.world(), thing: picked(), at: view.get('at'), head: view.known.head, theme: theme()};
  view.watch(select, async ({world, thing, at}) => {
    if (!thing) return fill(panel, hint('Click an instance or an actor on the map. With the keyboard, move it under the ring and press Enter.'));
    /** @type {{story: Story, record: Inspected | null, is_whole: boolean}} */
    const {story, record, is_whole: isWhole} = await ask(of(world, 'story'), {body: thing.story});
    fill(panel, at && hint('The map shows a past moment. This is the whole story, up to now.'), ...told(story, isWhole, record),
      ...(story.others ?? []).flatMap((other) => [heading('Also in this place'), ...told(other, isWhole)]),
      story.others_cut && hint('More has been in this place.'));
  }, failIn(panel));
  view.watch(() => [choices().map(linkTo), view.get('story'), theme()], () => {
    const stack = choices();
    fill(byId('choices'), stack.length > 1 && heading(`${counted(stack.length, 'thing')} under the pointer`), stack.length > 1 && entries(stack.map(choice)));
  });
}
