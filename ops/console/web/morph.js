// Brings elements up to date in place. One that stays keeps its focus, its selection and whatever was typed into it.

const HANDLERS = /** @type {const} */ (['onclick', 'onchange', 'onsubmit']);

/** @param {Node} node */
const keyOf = (node) => `${node.nodeName} ${node instanceof HTMLElement ? node.dataset.key ?? '' : ''}`;

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} wanted
 */
function copyAttributes(old, wanted) {
  // Whether a branch is open is the user's choice.
  const names = new Set([...old.getAttributeNames(), ...wanted.getAttributeNames()]);
  names.delete('open');
  for (const name of names) {
    const value = wanted.getAttribute(name);
    if (value === old.getAttribute(name)) continue;
    if (name === 'style') old.style.cssText = wanted.style.cssText; // The content policy refuses the attribute.
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

/**
 * Returns the node that is to stand for the wanted one.
 * @param {Node | undefined} old
 * @param {Node} wanted
 */
function updated(old, wanted) {
  if (!old || old instanceof HTMLCanvasElement) return wanted;
  if (!(old instanceof HTMLElement && wanted instanceof HTMLElement)) {
    if (old.nodeValue !== wanted.nodeValue) old.nodeValue = wanted.nodeValue;
    return old;
  }
  const chosen = wanted instanceof HTMLSelectElement ? wanted.value : '';
  copyAttributes(old, wanted);
  for (const handler of HANDLERS) Object.assign(old, {[handler]: wanted[handler]});
  morph(old, [...wanted.childNodes]);
  if (old instanceof HTMLSelectElement && old.value !== chosen) old.value = chosen;
  return old;
}

/**
 * Gives a parent children like the wanted ones. Those of one tag and key are paired in their order.
 * @param {HTMLElement} parent
 * @param {Node[]} wanted
 */
export function morph(parent, wanted) {
  const spare = Map.groupBy([...parent.childNodes].reverse(), keyOf);
  const children = wanted.map((node) => updated(spare.get(keyOf(node))?.pop(), node));
  const staying = new Set(children);
  for (const child of [...parent.childNodes]) {
    if (!staying.has(child)) child.remove();
  }
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}
