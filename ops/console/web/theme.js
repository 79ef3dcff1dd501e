// Light and dark, and the stylesheet's colours for what is drawn on a canvas.
import {byId, el} from './dom.js';
import * as view from './view.js';

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
/** @type {Map<string, string>} */
const resolved = new Map();

export const theme = () => document.documentElement.dataset.theme ?? (systemIsDark.matches ? 'dark' : 'light');

/** @param {string} variable A colour of theme.css, without its dashes. */
export function colour(variable) {
  const key = `${theme()} ${variable}`;
  if (!resolved.has(key)) {
    const probe = document.body.appendChild(el('span', {hidden: true}));
    probe.style.color = `var(--${variable})`;
    resolved.set(key, getComputedStyle(probe).color);
    probe.remove();
  }
  return resolved.get(key) ?? '';
}

/** @param {string} variable */
export const channels = (variable) => (colour(variable).match(/[\d.]+/g) ?? []).map(Number);

export function startTheme() {
  const root = document.documentElement;
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
  systemIsDark.onchange = view.notify;
  byId('theme').onclick = () => {
    localStorage.theme = root.dataset.theme = theme() === 'dark' ? 'light' : 'dark';
    view.notify();
  };
}
