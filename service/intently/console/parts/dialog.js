import { h, newId, reveal } from "../lib/dom.js";
import { button, form, submitButton } from "./controls.js";

/** `draw(finish)` gives the content. Resolves to what `finish` got, or to undefined if it was dismissed. */
export function dialog(title, draw) {
  return new Promise((resolve) => {
    const id = newId();
    const node = h("dialog", { "aria-labelledby": id, onclose: () => finish() }, h("h2", { id }, title));
    function finish(result) {
      node.close();
      node.remove();
      resolve(result);
    }
    node.append(draw(finish));
    document.body.append(node);
    node.showModal();
  });
}

/**
 * Stays open, with the reason, until `submit(values, signal)` succeeds. Resolves to its result, or to true if
 * it has none. A write that is on its way cannot be called back, so Cancel and Escape are off meanwhile,
 * unless it is `abortable`: then they abort `signal`. Once something is typed, only Cancel discards it.
 */
export async function ask({ title, verb, danger = false, abortable = false, submit }, ...fields) {
  const cancelled = new AbortController();
  const result = await dialog(title, (finish) => {
    const cancel = button("Cancel", () => finish());
    async function onsubmit(values) {
      cancel.disabled = !abortable;
      try {
        finish((await submit(values, cancelled.signal)) ?? true);
      } finally {
        cancel.disabled = false;
      }
    }
    const verbButton = submitButton(verb, danger ? "destructive" : "primary");
    const hint = h("p.hint", { role: "status" });
    const node = form(onsubmit, fields, h("div.actions.end", hint, cancel, verbButton));
    let hasTyped = false;
    node.addEventListener("input", (event) => (hasTyped ||= event instanceof InputEvent)); // not a tick or a choice
    function onkeydown(event) {
      if (event.key !== "Escape" || !(cancel.disabled || hasTyped)) return;
      event.preventDefault();
      if (!cancel.disabled) reveal(hint).textContent = "Cancel discards what you typed.";
    }
    addEventListener("keydown", onkeydown, { signal: cancelled.signal }); // the focus may have left the form
    return node;
  });
  cancelled.abort();
  return result;
}

export function closeDialogs() {
  for (const node of document.querySelectorAll("dialog")) node.close();
}
