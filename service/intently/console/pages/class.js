import { classPath } from "../lib/api.js";
import { fill, h, live, said } from "../lib/dom.js";
import { exampleCount } from "../lib/format.js";
import { href } from "../lib/route.js";
import { editClass } from "../parts/class-editor.js";
import { deleteClass, mergeClass } from "../parts/class-removal.js";
import { badge, emptyState, pageHeader } from "../parts/content.js";
import { button, linkButton } from "../parts/controls.js";
import { exampleEditor } from "../parts/examples.js";
import { icon } from "../parts/icons.js";
import { serverList } from "../parts/lists.js";

export const title = "Class";
export const parent = "classes";

export async function draw({ api, details, params }) {
  const stored = await api.get(classPath(params.name ?? ""));
  const { name } = stored;
  const [lead, facts] = [h("span"), h("div.actions")];
  function show({ description, group, patterns, threshold, metadata }) {
    fill(lead, description && said(description));
    fill(
      facts,
      group !== null && badge(["Group ", said(group)], "accent"),
      threshold !== null && badge(`Threshold ${threshold}`),
      patterns.map((pattern) => h("code", { title: "Pattern" }, pattern)),
      metadata !== null && h("code", { title: "Metadata" }, JSON.stringify(metadata)),
    );
  }
  show(stored);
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
      lead,
      button("Delete class", () => deleteClass(api, name), { look: "quiet.danger" }),
      details.history_days > 0 && linkButton("History", href("history", { class: name }), "quiet"),
      button("Merge…", () => mergeClass(api, name)),
      button("Edit class", () => editClass(api, name)),
      button("Add examples", () => editor.add(name), { look: "primary", glyph: "add" }),
    ),
    live(facts, async () => show(await api.get(classPath(name)))),
    h("div.card", h("div.toolbar", list.searchBox, total), list),
  ];
}
