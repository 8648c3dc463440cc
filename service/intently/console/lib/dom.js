// Every node is made here. A string only ever becomes a text node or an attribute's value.

const SVG = "http://www.w3.org/2000/svg";
const FOCUSABLE = "a[href], button:enabled, input:enabled, select:enabled, textarea:enabled, summary";

/** `h("p.muted", { title: "…", onclick, vars: { share: 0.5 } }, ...children)`; the object is optional. */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);
export const svg = (selector, ...rest) => build((tag) => document.createElementNS(SVG, tag), selector, rest);

/** A user's text inside ours, isolated so that its direction cannot reorder the words around it. */
export const said = (text) => h("bdi", text);

let ids = 0;
export const newId = () => `id-${++ids}`;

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

/** Replaces the children. Focus goes to the same control among the new ones, or to the one in its place. */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const place = [...parent.querySelectorAll(FOCUSABLE)].indexOf(focused);
  parent.replaceChildren(...present(children));
  if (place < 0) return;
  const controls = [...parent.querySelectorAll(FOCUSABLE)];
  const nameOf = (control) => control.getAttribute("aria-label") ?? control.textContent;
  const namesakes = controls.filter((control) => nameOf(control) === nameOf(focused));
  const heir = namesakes.length === 1 ? namesakes[0] : (controls[place] ?? controls.at(-1));
  (heir ?? parent.closest("main"))?.focus({ preventScroll: true });
}

export const isTyping = (event) => event.target.matches("input, textarea, select");

export function debounce(action, milliseconds = 180) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
