import { classPath } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { h, said } from "../lib/dom.js";
import { classCount, exampleCount, excerpt, lines, number } from "../lib/format.js";
import { href, keepInAddress } from "../lib/route.js";
import { announce } from "../parts/announce.js";
import { classAddress, classLink, noClassesYet, pageHeader, table } from "../parts/content.js";
import { button, field, input, textarea } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { sharedTextsWarning } from "../parts/examples.js";
import { serverList } from "../parts/lists.js";

export const title = "Classes";

const COLUMNS = [
  ["Class", ({ name }) => classLink(name), "label"],
  ["Group", ({ group }) => group && said(group), "aside"],
  ["Description", ({ description }) => description && said(excerpt(description)), "aside"],
  ["Examples", ({ example_count }) => number(example_count), "number"],
];

export async function draw({ api, params }) {
  const total = h("span.hint");
  const list = serverList({
    searchName: "Search names and descriptions",
    async load(query) {
      const page = await api.get("classes", query);
      total.textContent = classCount(page.total);
      return page;
    },
    draw: ({ items }) => table(COLUMNS, items),
    empty: noClassesYet,
  });
  if (params.new) {
    keepInAddress({ new: null });
    createClass(api);
  }
  const add = button("New class", () => createClass(api), { look: "primary", glyph: "add" });
  return [
    pageHeader(title, "A change counts from the next query on.", add),
    h("div.card", h("div.toolbar", list.searchBox, total), list),
  ];
}

async function createClass(api) {
  const submit = ({ name, description, examples }) =>
    commit(api, (write) => write("POST", "classes", { name, description, examples: lines(examples) }));
  const change = await ask(
    { title: "New class", verb: "Create", submit },
    field("Name", input("name", { required: true, placeholder: "card_lost" })),
    field("Description", input("description"), "Optional. It is matched like an example."),
    field(
      "Examples",
      textarea("examples", { rows: 6 }),
      "One on each line. Five varied ones are a good start.",
    ),
  );
  if (!change) return;
  const [{ name, examples }] = change.result.classes;
  const warning = sharedTextsWarning(change.result.elsewhere, change.details);
  announce(["Created ", said(name), ` with ${exampleCount(examples.length)}.`, warning], change, {
    tone: warning ? "warn" : "good",
    inverse: (write) => write("DELETE", classPath(name)),
    leadsTo: classAddress(name),
    undoLeadsTo: href("classes"),
  });
}
