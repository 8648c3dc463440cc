import { classPath } from "../lib/api.js";
import { h, said } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { className } from "./content.js";
import { ask } from "./dialog.js";

const textsOf = (stored) => stored.examples.map(({ text }) => text);

function recreate(api, stored) {
  const { name, description, threshold, metadata } = stored;
  return api.post("classes", { name, description, threshold, metadata, examples: textsOf(stored) });
}

/** Asks first. Resolves to its undo, or to null if it was called off. */
export async function deleteClass(api, name) {
  const stored = await api.get(classPath(name));
  const deleted = await ask(
    { title: "Delete this class?", verb: "Delete", danger: true, submit: () => api.delete(classPath(name)) },
    h("p", h("strong", said(name)), ` and its ${count(stored.examples.length, "example")} will be deleted.`),
  );
  return deleted ? () => recreate(api, stored) : null;
}

/** Asks first. It copies before it deletes, so a failure halfway loses nothing. Resolves to whether it merged. */
export function mergeClass(api, name, { label, isNew }) {
  if (label === name) throw new Error("A class cannot be merged into itself. Choose another.");
  async function submit() {
    const response = await api.send("GET", classPath(name));
    const texts = textsOf(await response.json());
    // The revisions see to it that an example which someone adds meanwhile is not deleted uncopied.
    let revision = response.headers.get("X-Revision");
    const write = async (path, body) =>
      ({ revision } = await api.post(path, body, { if_revision: revision }));
    if (isNew) await write("classes", { name: label, examples: texts });
    else if (texts.length) await write("examples", { label, texts });
    await api.send("DELETE", classPath(name), { if_revision: revision });
  }
  return ask(
    { title: "Merge this class?", verb: "Merge", danger: true, submit },
    h("p", "The examples of ", h("strong", said(name)), " move to ", h("strong", className(label)), "."),
    h("p", "The class is then deleted, with its description, threshold and metadata. There is no undo."),
  );
}
