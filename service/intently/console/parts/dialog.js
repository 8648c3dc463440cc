import { h, newId } from "../lib/dom.js";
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

/** Stays open, with the server's reason, until `submit` succeeds. Resolves to whether it did. */
export async function ask({ title, verb, danger = false, submit }, ...fields) {
  const done = await dialog(title, (finish) =>
    form(
      async (values) => {
        await submit(values);
        finish(true);
      },
      fields,
      h(
        "div.actions.end",
        button("Cancel", () => finish()),
        submitButton(verb, danger ? "destructive" : "primary"),
      ),
    ),
  );
  return done ?? false;
}

export function closeDialogs() {
  for (const node of document.querySelectorAll("dialog")) node.close();
}
