import { fill, h, newId } from "../lib/dom.js";
import { errorNotice } from "./content.js";
import { icon } from "./icons.js";
import { showError } from "./toast.js";

/** Busy rather than disabled, since a disabled control loses the focus. */
async function whileBusy(control, action, onError) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    if (error.name !== "AbortError") onError(error);
  } finally {
    control.ariaBusy = null;
  }
}

/** @param {Record<string, any>} options Attributes, a `glyph`, and a `look`: class names, such as "small.danger". */
export function button(label, action, options = {}) {
  const { look = "plain", glyph, ...attributes } = options;
  const onclick = () => whileBusy(node, action, showError);
  const node = h(
    `button.button.${look}`,
    { type: "button", onclick, ...attributes },
    glyph && icon(glyph),
    label,
  );
  return node;
}

export const iconButton = (glyph, name, action, attributes) =>
  button(null, action, { look: "quiet.square", glyph, "aria-label": name, title: name, ...attributes });

export const submitButton = (label, look = "primary") =>
  h(`button.button.${look}`, { type: "submit" }, label);

export const linkButton = (label, href, look = "plain") => h(`a.button.${look}`, { href }, label);

/** Gives `submit` the fields by name. What it throws shows in the form, and what was typed stays. */
export function form(submit, ...children) {
  const problem = h("div.form-problem");
  const onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    whileBusy(
      node.querySelector("[type=submit]"),
      () => submit(valuesOf(node), node),
      (error) => (node.isConnected ? fill(problem, errorNotice(error)) : showError(error)),
    );
  };
  const node = h("form.form", { onsubmit, autocomplete: "off" }, children, problem);
  return node;
}

export const valuesOf = (form) => Object.fromEntries(new FormData(form));

export function field(label, control, hint) {
  control.id = newId();
  const note = hint && h("p.hint", { id: newId() }, hint);
  if (note) control.setAttribute("aria-describedby", note.id);
  return h("div.field", h("label", { for: control.id }, label), control, note);
}

export const input = (name, attributes) => h("input", { name, type: "text", dir: "auto", ...attributes });

export const textarea = (name, attributes) => h("textarea", { name, dir: "auto", rows: 3, ...attributes });

export const thresholdInput = (value, placeholder) =>
  h("input", { name: "threshold", type: "number", min: 0, max: 1, step: "any", value, placeholder });

/** `options` is pairs of a value and its label. */
export const select = (name, options, attributes) =>
  h(
    "select",
    { name, ...attributes },
    options.map(([value, label]) => h("option", { value }, label)),
  );

export const RETRIEVERS = [
  ["faiss", "By meaning (faiss)"],
  ["bm25", "By words (bm25)"],
  ["hybrid", "By both (hybrid)"],
];

export const choice = (label, attributes, hint) =>
  h(
    "label.choice",
    h("input", { type: "checkbox", ...attributes }),
    h("span", label, hint && h("span.hint", hint)),
  );

export const disclosure = (summary, ...children) => h("details.disclosure", h("summary", summary), children);

/** Links that narrow a list. Each is `[label, address, isCurrent]`. */
export const tabs = (name, links) =>
  h(
    "nav.tabs",
    { "aria-label": name },
    links.map(([label, href, isCurrent]) => h("a", { href, "aria-current": isCurrent }, label)),
  );
