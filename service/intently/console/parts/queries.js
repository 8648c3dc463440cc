// Labelling and deleting stored queries, the same on every page.

import { commit } from "../lib/changes.js";
import { h } from "../lib/dom.js";
import { cleaned, queryCount } from "../lib/format.js";
import { outdated } from "../lib/problems.js";
import { announce } from "./announce.js";
import { ask } from "./dialog.js";
import { announceStored, unstore } from "./examples.js";

/** `onChange(change)` runs before the page is refreshed, and again once the change `isUndone`. */
export async function labelQueries(api, { ids, edits = [] }, { label, isNew = false }, onChange) {
  if (isNew) label = cleaned(label);
  const change = await commit(api, async (write) => {
    // The server makes the class if it is missing, and adds to it if it is not.
    if (isNew) {
      const [first] = (await api.get("classes", { q: label, limit: 1 })).items;
      if (first?.name === label)
        throw outdated(`A class called ${label} already exists. Pick it under “Choose class…”.`);
    } else await api.get("examples", { label, limit: 0 });
    return write("POST", "review", { ids, label, edits });
  });
  onChange(Object.assign(change, { label }));
  const { result } = change;
  await announceStored(label, change, {
    inverse: (write) => unstore(write, label, result, result.class_created),
    async afterUndo() {
      // With a history, the server has put them back as they were. Otherwise they come back under new ids.
      if (!change.inHistory) await api.post("queries", { texts: result.examples.map(({ text }) => text) });
      onChange(change);
    },
  });
}

export async function deleteQueries(api, ids, onChange) {
  const submit = () => commit(api, (write) => write("POST", "review", { ids, delete: true }));
  const change = await ask(
    { title: `Delete ${queryCount(ids.length)}?`, verb: "Delete", danger: true, submit },
    h("p", "They are gone for good, and teach the classifier nothing."),
  );
  if (!change) return;
  onChange(change);
  await announce(`Deleted ${queryCount(change.result.removed)}.`, change, { inverse: false });
}
