import { h, said } from "../lib/dom.js";
import { classCount, lines, number } from "../lib/format.js";
import { go, href, keepInAddress } from "../lib/route.js";
import { classLink, noClassesYet, pageHeader, table } from "../parts/content.js";
import { button, field, input, textarea } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { serverList } from "../parts/lists.js";

export const title = "Classes";

const COLUMNS = [
  ["Class", ({ name }) => classLink(name), "label"],
  ["Description", ({ description }) => description && said(description), "aside"],
  ["Examples", ({ example_count }) => number(example_count), "number"],
];

export async function draw({ api, details, params }) {
  const list = serverList({
    searchName: "Search names and descriptions",
    load: (query) => api.get("classes", query),
    draw: ({ items }) => table(COLUMNS, items),
    empty: noClassesYet,
  });
  if (params.new) {
    keepInAddress({ new: null });
    createClass(api);
  }
  const add = button("New class", () => createClass(api), { look: "primary", glyph: "add" });
  return [
    pageHeader(title, `${classCount(details.class_count)}. A change counts from the next query on.`, add),
    h("div.card", details.class_count > 0 && h("div.toolbar", list.searchBox), list),
  ];
}

async function createClass(api) {
  let created;
  async function submit({ name, description, examples }) {
    [created] = (await api.post("classes", { name, description, examples: lines(examples) })).classes;
  }
  await ask(
    { title: "New class", verb: "Create", submit },
    field("Name", input("name", { required: true, placeholder: "card_lost" })),
    field("Description", input("description"), "Optional. It is matched like an example."),
    field(
      "Examples",
      textarea("examples", { rows: 6 }),
      "One on each line. Five varied ones are a good start.",
    ),
  );
  if (created) go(href("class", { name: created.name }));
}
