// Every node is made here. A string only ever becomes a text node or an attribute's value.

const SVG = "http://www.w3.org/2000/svg";
const FOCUSABLE = "a[href], button:enabled, input:enabled, select:enabled, textarea:enabled, summary";
const ROW = "tbody tr, article, li";

/** `h("p.muted", { title: "…", onclick, vars: { share: 0.5 } }, ...children)`; the object is optional. */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);
export const svg = (selector, ...rest) => build((tag) => document.createElementNS(SVG, tag), selector, rest);

/** A user's text inside ours, isolated so that its direction cannot reorder the words around it. */
export const said = (text) => h("bdi", text);

let ids = 0;
export const newId = () => `id-${++ids}`;

/** @returns {any} Its type depends on the selector, and parts add methods of their own. */
function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.append(...present(rest));
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "vars") setVars(element, value);
    else if (name === "value") element.value = value;
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else element.setAttribute(name, value);
  }
  return element;
}

/** Through the style object: the content security policy refuses a style attribute. */
export function setVars(element, vars) {
  for (const [name, value] of Object.entries(vars)) element.style.setProperty(`--${name}`, value);
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

/**
 * Replaces the children. Focus goes to the same control among the new ones or else to the row in its place,
 * never to another control, which the next key press would set off.
 */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  if (focused === parent || !parent.contains(focused)) return parent.replaceChildren(...present(children));
  const all = (selector) => [...parent.querySelectorAll(selector)];
  const namesakes = () => all(FOCUSABLE).filter((control) => nameOf(control) === nameOf(focused));
  const [wasUnique, place] = [namesakes().length === 1, all(ROW).indexOf(focused.closest(ROW))];
  parent.replaceChildren(...present(children));
  const [same, another] = namesakes();
  const row = place < 0 ? null : (all(ROW)[place] ?? all(ROW).at(-1));
  const heir =
    (wasUnique && !another && same) || row || (parent.firstChild ? parent : parent.closest("main"));
  if (heir && !heir.matches(FOCUSABLE)) heir.tabIndex = -1;
  heir?.focus({ preventScroll: true });
}

const nameOf = (control) => `${control.ariaLabel ?? control.textContent} ${control.title}`;

const updates = new WeakMap();

/** Has `refresh` call `update` for as long as the node is on the page. */
export function live(node, update) {
  node.dataset.live = "";
  updates.set(node, update);
  return node;
}

/** After any change to the project, so that no list is left stale. */
export const refresh = () =>
  Promise.allSettled([...document.querySelectorAll("[data-live]")].map((node) => updates.get(node)()));

/** Scrolls just enough to show the node, once it is on the page. */
export function reveal(node) {
  requestAnimationFrame(() => node.scrollIntoView({ block: "nearest" }));
  return node;
}

export const isTyping = (event) => event.target.matches("input, textarea, select");

export function debounce(action, milliseconds = 180) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
