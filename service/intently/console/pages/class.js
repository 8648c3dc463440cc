import { classPath } from "../lib/api.js";
import { h, said } from "../lib/dom.js";
import { count, numberOrNull } from "../lib/format.js";
import { go, href, keepInAddress, redraw } from "../lib/route.js";
import { deleteClass, mergeClass } from "../parts/class-removal.js";
import { badge, classAddress, className, emptyState, pageHeader } from "../parts/content.js";
import { button, field, input, textarea, thresholdInput } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { exampleEditor } from "../parts/examples.js";
import { icon } from "../parts/icons.js";
import { serverList } from "../parts/lists.js";
import { pickClass } from "../parts/picker.js";
import { toast } from "../parts/toast.js";

export const title = "Class";
export const parent = "classes";

export async function draw({ api, params }) {
  const stored = await api.get(classPath(params.name ?? ""));
  const { name, description, threshold, metadata } = stored;
  const editor = exampleEditor(api, () => list.reload());
  const total = h("span.hint");
  const list = serverList({
    searchName: "Search this class",
    async load(query) {
      const page = await api.get("examples", { ...query, label: name });
      total.textContent = count(page.total, "example");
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
      button("Delete class", () => remove(api, name), { look: "quiet.danger" }),
      button("Merge…", () => merge(api, name)),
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
  const shown = {
    name: input("name", { value: stored.name, required: true }),
    description: textarea("description", { value: stored.description, rows: 2 }),
    threshold: thresholdInput(stored.threshold, "The project's"),
    metadata: textarea("metadata", {
      value: stored.metadata === null ? "" : JSON.stringify(stored.metadata, null, 2),
      class: "code",
      dir: "ltr",
      spellcheck: "false",
    }),
  };
  const before = Object.fromEntries(Object.entries(shown).map(([name, control]) => [name, control.value]));
  const read = { name: String, description: String, threshold: numberOrNull, metadata: readMetadata };

  async function submit() {
    // Only what was touched: a browser would round a long number in the metadata, for one.
    const touched = Object.entries(shown).filter(([name, control]) => control.value !== before[name]);
    const patch = Object.fromEntries(touched.map(([name, control]) => [name, read[name](control.value)]));
    keepInAddress({ name: (await api.patch(classPath(stored.name), patch)).name });
  }
  const saved = await ask(
    { title: "Edit the class", verb: "Save", submit },
    field("Name", shown.name, "Clients get this as the label."),
    field("Description", shown.description, "It is matched like an example."),
    field("Threshold", shown.threshold, "The confidence that this class needs, from 0 to 1."),
    field(
      "Metadata",
      shown.metadata,
      "Any JSON, such as an answer or a queue. It comes back when the class wins.",
    ),
  );
  if (saved) redraw();
}

function readMetadata(text) {
  try {
    return text.trim() ? JSON.parse(text) : null;
  } catch (error) {
    throw new Error(`The metadata is not JSON: ${error.message}.`);
  }
}

async function remove(api, name) {
  const undo = await deleteClass(api, name);
  if (!undo) return;
  go(href("classes"));
  toast(["Deleted ", said(name), "."], { undo: () => undo().then(redraw) });
}

async function merge(api, name) {
  const target = await pickClass(api, "Merge into another class");
  if (!target || !(await mergeClass(api, name, target))) return;
  go(classAddress(target.label));
  toast(["Merged ", said(name), " into ", className(target.label), "."]);
}
