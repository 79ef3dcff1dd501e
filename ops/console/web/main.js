// Starts each part of the console, and runs the frame around them.
import {ask} from './api.js';
import {signAs} from './confirm.js';
import {byId, complain, dismiss, fill, name, visible} from './dom.js';
import {startFilterBar} from './filter-bar.js';
import {question, startFilter} from './filter.js';
import {startGestures} from './gestures.js';
import {startGone} from './gone.js';
import {startHistory} from './history.js';
import {startLegend} from './legend.js';
import {startMap} from './map.js';
import {startOverview} from './overview.js';
import {startPlaces} from './places.js';
import {startPlayer} from './player.js';
import {startRepairs} from './repairs.js';
import {startRevert} from './revert.js';
import {startRollback} from './rollback.js';
import {startScene} from './scene.js';
import {startSlots} from './slots.js';
import {startStory} from './story.js';
import {startTheme} from './theme.js';
import {startTimeline} from './timeline.js';
import * as view from './view.js';
import {startWorlds} from './worlds.js';

const TABS = ['history', 'story', 'rollback', 'slots', 'player', 'overview'];

function startTabs() {
  TABS.forEach((tab, i) => {
    byId(`tab-${tab}`).onclick = () => view.set({tab, undo: null, force: null, done: null});
    byId(`tab-${tab}`).onkeydown = ({key}) => {
      if (key !== 'ArrowLeft' && key !== 'ArrowRight') return;
      const neighbour = byId(`tab-${TABS.at((i + (key === 'ArrowLeft' ? -1 : 1)) % TABS.length)}`);
      neighbour.focus();
      neighbour.click();
    };
  });
  view.watch(view.tab, (chosen) => {
    if (!TABS.includes(chosen)) return view.set({tab: null}, {transient: true});
    const focusWasInPanel = document.activeElement?.closest('[role=tabpanel]');
    for (const tab of TABS) {
      byId(tab).hidden = tab !== chosen;
      Object.assign(byId(`tab-${tab}`), {ariaSelected: String(tab === chosen), tabIndex: tab === chosen ? 0 : -1});
    }
    if (focusWasInPanel) byId(`tab-${chosen}`).focus();
  });
}

async function copyLink() {
  try {
    await navigator.clipboard.writeText(view.link());
    byId('copy-link').textContent = 'Copied';
  } catch {
    complain("This browser doesn't let the page copy. The address bar holds the same link.");
  }
}

async function showLogin() {
  /** @type {string} */
  const user = await ask('login');
  fill(byId('login'), user && 'Logged in as ', user && name(user, 'player'));
  signAs(user);
}

// A complaint is about the view in which it was made.
view.watch(() => [question(), ...['world', 'at', 'force', 'heat'].map(view.get)], dismiss);

for (const start of [
  startTheme, startTabs, startFilter, startFilterBar, startMap, startGestures, startScene, startGone, startLegend, startTimeline,
  startHistory, startStory, startRevert, startRollback, startRepairs, startSlots, startPlayer, startOverview, startPlaces, startWorlds,
]) start();

byId('copy-link').onclick = copyLink;
byId('dismiss').onclick = dismiss;
byId('log-in').onclick = () => location.reload();
view.watch(() => true, showLogin);
view.watch(view.link, () => {
  if (byId('copy-link').textContent === 'Copied') byId('copy-link').textContent = 'Copy link';
});
view.watch(() => [view.get('map') || view.get('level'), view.get('world'), 'Coppice'], (parts) => {
  document.title = visible(parts.filter(Boolean).join(' · '));
});
