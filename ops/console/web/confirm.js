// The form that applies a previewed repair. It is part of the page, so that no redraw wipes what was typed into it.
import {ask, of} from './api.js';
import {byId, field, fill} from './dom.js';
import * as view from './view.js';
import {counted} from './wording.js';
/** @import {Repair, RepairRequest} from './schema.js' */

/** @typedef {{world: string, request: RepairRequest, preview: Repair}} Offer */

/** @type {(Offer & {id: string}) | null} Each has one id, so that pressing again after a lost answer applies nothing twice. */
let offered = null;
let login = '';

function ulid() {
  const random = crypto.getRandomValues(new Uint8Array(16));
  const digits = [...Date.now().toString(32).padStart(10, '0')].map((digit) => parseInt(digit, 32));
  return [...digits, ...random].map((value) => '0123456789ABCDEFGHJKMNPQRSTVWXYZ'[value % 32]).join('');
}

/**
 * @param {RepairRequest} request
 * @returns {{verb: string, done: string}}
 */
export function wordsFor({undo, to}) {
  if (undo) return {verb: 'Undo', done: 'Undid'};
  return to ? {verb: 'Put back', done: 'Put back'} : {verb: 'Roll back', done: 'Rolled back'};
}

/** @param {string} user The login that repairs are logged under, or '' if there is none. */
export function signAs(user) {
  login = user;
  Object.assign(field('operator'), {value: user || (localStorage.operator ?? ''), readOnly: Boolean(user)});
}

/** Leaves the form in view while the next preview is being made. */
export function suspend() {
  offered = null;
  field('apply').disabled = true;
}

export function withdraw() {
  suspend();
  byId('confirm').hidden = true;
}

/** @param {Offer} offer */
export function offerToApply(offer) {
  const {change_count: changes, conflict_count: conflicts} = offer.preview.repair;
  offered = {...offer, id: ulid()};
  byId('confirm').hidden = !changes && !conflicts;
  byId('force-row').hidden = !conflicts && !offer.request.force;
  field('force').checked = offer.request.force;
  field('apply').disabled = !changes;
  fill(byId('apply'), `${wordsFor(offer.request).verb} ${counted(changes, 'change')}`);
}

/**
 * @param {(offer: Offer, done: Repair) => void} succeed
 * @param {(error: unknown) => void} fail
 */
export function startConfirm(succeed, fail) {
  field('force').onchange = () => view.set({force: field('force').checked ? 'on' : null});
  view.watch(() => [view.get('world')], () => {
    field('reason').value = '';
  });
  byId('confirm').onsubmit = async (event) => {
    event.preventDefault();
    const offer = offered;
    if (!offer) return;
    const {world, request, preview, id} = offer;
    const operator = field('operator').value;
    const body = {...request, to: preview.to, plan: preview.repair.plan, id, operator, reason: field('reason').value};
    field('apply').disabled = true;
    try {
      /** @type {Repair} */
      const done = await ask(of(world, 'repair'), {body});
      if (!login) localStorage.operator = operator;
      if (done.applied) field('reason').value = '';
      succeed(offer, done);
    } catch (error) {
      field('apply').disabled = offered !== offer;
      fail(error);
    }
  };
}
