import { classPath } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { h, said } from "../lib/dom.js";
import { exampleCount } from "../lib/format.js";
import { outdated } from "../lib/problems.js";
import { href } from "../lib/route.js";
import { classAddress, className } from "./content.js";
import { ask } from "./dialog.js";
import { pickClass } from "./picker.js";
import { announce } from "./toast.js";

/** Asks first, and deletes no more than it asked about. */
export async function deleteClass(api, name) {
  let stored = await api.get(classPath(name));
  const size = h("span", exampleCount(stored.examples.length));
  const submit = () =>
    commit(api, async (write) => {
      const seen = JSON.stringify(stored);
      stored = await api.get(classPath(name));
      size.textContent = exampleCount(stored.examples.length);
      if (JSON.stringify(stored) !== seen) {
        throw outdated("Someone has changed this class meanwhile. Press Delete again to delete it anyway.");
      }
      return write("DELETE", classPath(name));
    });
  const change = await ask(
    { title: "Delete this class?", verb: "Delete", danger: true, submit },
    h("p", h("strong", said(name)), " and its ", size, " will be deleted."),
  );
  if (!change) return;
  const { description, threshold, metadata } = stored;
  const content = {
    name,
    description,
    threshold,
    metadata,
    examples: stored.examples.map(({ text }) => text),
  };
  announce(["Deleted ", said(name), "."], change, {
    inverse: (write) => write("POST", "classes", content),
    leadsTo: href("classes"),
  });
}

export async function mergeClass(api, name) {
  const target = await pickClass(api, "Merge into another class", { except: name });
  if (!target) return;
  const { label, isNew } = target;
  async function merge(write) {
    if (label === null) {
      const texts = (await api.get(classPath(name))).examples.map(({ text }) => text);
      if (texts.length) await write("POST", "examples", { label, texts });
    } else if (!isNew) await api.get("examples", { label, limit: 0 }); // or a renamed class would be made again
    return write("DELETE", classPath(name), undefined, { query: { merge_into: label } });
  }
  const submit = () => commit(api, merge);
  const isUndoable = label !== null && (await api.details()).history_days > 0;
  const change = await ask(
    { title: "Merge this class?", verb: "Merge", danger: true, submit },
    h("p", "The examples of ", h("strong", said(name)), " move to ", h("strong", className(label)), "."),
    h(
      "p",
      "The class is then deleted, with its description, threshold and metadata.",
      !isUndoable && " There is no undo.",
    ),
  );
  if (!change) return;
  announce(["Merged ", said(name), " into ", className(label), "."], change, {
    leadsTo: classAddress(label),
    undoLeadsTo: classAddress(name),
  });
}
