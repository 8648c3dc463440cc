import { h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { emptyState, noClassesYet, pageHeader } from "../parts/content.js";
import { button, tabs } from "../parts/controls.js";
import { exampleEditor } from "../parts/examples.js";
import { serverList } from "../parts/lists.js";

export const title = "Examples";

export async function draw({ api, details, params }) {
  const onlyOutOfScope = params.scope === "out";
  const editor = exampleEditor(api);
  const list = serverList({
    searchName: "Search examples",
    load: (query) => api.get("examples", { ...query, out_of_scope: onlyOutOfScope || null }),
    draw: ({ items }) => editor.list(items),
    empty() {
      if (onlyOutOfScope) {
        const advice = "Add queries that no class should answer, and those like them get no label either.";
        return emptyState("examples", "No out-of-scope examples yet", advice);
      }
      if (!details.class_count) return noClassesYet();
      return emptyState("examples", "No examples yet", "Open a class to add some, or import a file.");
    },
  });
  const scopes = tabs("Scope", [
    ["All", href("examples"), !onlyOutOfScope],
    ["Out of scope", href("examples", { scope: "out" }), onlyOutOfScope],
  ]);
  const add = button("Add out-of-scope examples", () => editor.add(null), { glyph: "add" });
  return [
    pageHeader(title, "Every stored text, whatever its class.", add),
    h("div.card", h("div.toolbar", list.searchBox, scopes), list),
  ];
}
