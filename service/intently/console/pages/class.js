import { classPath } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { h, said } from "../lib/dom.js";
import { exampleCount, numberOrNull } from "../lib/format.js";
import { parseJson } from "../lib/json.js";
import { href } from "../lib/route.js";
import { deleteClass, mergeClass } from "../parts/class-removal.js";
import { badge, classAddress, emptyState, pageHeader } from "../parts/content.js";
import { button, field, input, linkButton, textarea, thresholdInput } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { trackEdits } from "../parts/edits.js";
import { exampleEditor } from "../parts/examples.js";
import { icon } from "../parts/icons.js";
import { serverList } from "../parts/lists.js";
import { announce } from "../parts/toast.js";

export const title = "Class";
export const parent = "classes";

export async function draw({ api, details, params }) {
  const stored = await api.get(classPath(params.name ?? ""));
  const { name, description, threshold, metadata } = stored;
  const editor = exampleEditor(api);
  const total = h("span.hint");
  const list = serverList({
    searchName: "Search this class",
    async load(query) {
      const page = await api.get("examples", { ...query, label: name });
      total.textContent = exampleCount(page.total);
      return page;
    },
    draw: ({ items }) => editor.list(items, { labelled: false }),
    empty: () =>
      emptyState(
        "examples",
        "No examples yet",
        "Its name and description stand for it. Add a few to do better.",
      ),
  });
  return [
    h("a.back", { href: href("classes") }, icon("previous"), "All classes"),
    pageHeader(
      said(name),
      description && said(description),
      button("Delete class", () => deleteClass(api, name), { look: "quiet.danger" }),
      details.history_days > 0 && linkButton("History", href("history", { class: name }), "quiet"),
      button("Merge…", () => mergeClass(api, name)),
      button("Edit class", () => editClass(api, stored)),
      button("Add examples", () => editor.add(name), { look: "primary", glyph: "add" }),
    ),
    (threshold !== null || metadata !== null) &&
      h(
        "div.actions",
        threshold !== null && badge(`Threshold ${threshold}`),
        metadata !== null && h("code", { title: "Metadata" }, JSON.stringify(metadata)),
      ),
    h("div.card", h("div.toolbar", list.searchBox, total), list),
  ];
}

async function editClass(api, stored) {
  const name = input("name", { required: true });
  const description = textarea("description", { rows: 2 });
  const threshold = thresholdInput(null, "The project's");
  const metadata = textarea("metadata", { class: "code", dir: "ltr", spellcheck: "false" });
  const edits = trackEdits(stored, {
    name: { control: name },
    description: { control: description },
    threshold: { control: threshold, read: numberOrNull },
    metadata: {
      control: metadata,
      read: readMetadata,
      show: (value) => (value === null ? "" : JSON.stringify(value, null, 2)),
    },
  });
  let before;
  async function save(write) {
    const current = await api.get(classPath(stored.name));
    const patch = edits.patchOver(current);
    before = Object.fromEntries(Object.keys(patch).map((setting) => [setting, current[setting]]));
    return Object.keys(patch).length ? write("PATCH", classPath(stored.name), patch) : current;
  }
  const change = await ask(
    { title: "Edit the class", verb: "Save", submit: () => commit(api, save) },
    field("Name", name, "Clients get this as the label."),
    field("Description", description, "It is matched like an example."),
    field("Threshold", threshold, "The confidence that this class needs, from 0 to 1."),
    field("Metadata", metadata, "Any JSON, such as an answer or a queue. It comes back when the class wins."),
  );
  if (!change) return;
  const isChanged = Object.keys(before).length > 0;
  announce(isChanged ? "Saved the class." : "Nothing was changed.", change, {
    inverse: isChanged && ((write) => write("PATCH", classPath(change.result.name), before)),
    leadsTo: classAddress(change.result.name),
    undoLeadsTo: classAddress(stored.name),
  });
}

function readMetadata(text) {
  try {
    return text.trim() ? parseJson(text) : null;
  } catch (error) {
    throw new Error(`The metadata is not JSON: ${error.message}.`);
  }
}
