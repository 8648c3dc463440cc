import { everyItem } from "../lib/api.js";
import { fill, h, said } from "../lib/dom.js";
import { count, exampleCount, excerpt, number, queryCount } from "../lib/format.js";
import { announce } from "./announce.js";
import { listed, notice, table, warnings } from "./content.js";
import { field, input, select } from "./controls.js";
import { ask } from "./dialog.js";
import { LISTED } from "./diff.js";
import { localList } from "./lists.js";
import { confirmPreview } from "./preview.js";

const KINDS = {
  example: "Example, removed",
  query: "Query, removed",
  history: "History, cleared",
  pattern: "Pattern, removed",
  group: "Group, masked",
  description: "Description, masked",
  metadata: "Metadata, masked",
  label: "Label, masked",
  author: "Author, masked",
};
const COLUMNS = [
  ["Where", ({ kind }) => KINDS[kind] ?? kind, "label"],
  ["Text", ({ text }) => said(excerpt(text)), "main"],
];

export async function erase(api) {
  const search = await ask(
    { title: "Erase a text", verb: "Preview", submit: (values) => values },
    field(
      "Text",
      input("containing", { required: true }),
      "Such as a person's name or address, in any case.",
    ),
    field(
      "Find it",
      select("match", [
        ["words", "As whole words"],
        ["substring", "Inside longer words too"],
      ]),
    ),
  );
  if (!search) return;
  const elsewhere = h("div", { role: "status" }, h("p.hint", "Looking in the other projects…"));
  const warning = warningOfOtherProjects(api, search);
  warning.then((text) => fill(elsewhere, text && notice("warn", text)));
  const change = await confirmPreview(
    api,
    {
      title: "Erase for good?",
      verb: "Erase",
      rehearse: () => api.post("erase", search, { dry_run: true, limit: LISTED }),
      draw: matchesOf,
      apply: (write, { preview }) => write("POST", "erase", { ...search, preview }),
    },
    elsewhere,
  );
  if (!change) return;
  const { examples, queries } = change.result;
  const remains = await warning;
  await announce([`Erased ${exampleCount(examples)} and ${queryCount(queries)}. `, remains], change, {
    tone: remains ? "warn" : "good",
    inverse: false,
  });
}

/** Null if none of those that the key opens holds the text. */
async function warningOfOtherProjects(api, search) {
  const holding = [];
  try {
    for (const { name } of await everyItem("projects")) {
      if (name === api.project) continue;
      const { matches_total } = await api.post("erase", search, { project: name, dry_run: true, limit: 0 });
      if (matches_total) holding.push(name);
    }
  } catch (error) {
    return `The other projects could not be searched for it. ${error.message}`;
  }
  return holding.length ? `It is also in ${holding.join(", ")}, and stays until you erase it there.` : null;
}

function matchesOf({ examples, queries, history, matches, matches_total, models, warnings: cautions }) {
  const unlisted = matches_total - matches.length;
  const page = (rows) => table(COLUMNS, rows, "stacking");
  return [
    h(
      "p",
      `It is in ${exampleCount(examples)}, ${queryCount(queries)} and `,
      `${count(history, "entry", "entries")} of the history. No undo can bring them back.`,
    ),
    matches.length > 0 && h("div.card", localList(matches, 6, page, "texts")),
    unlisted > 0 && h("p.hint", `And ${number(unlisted)} more, which are not listed.`),
    models.length > 0 && notice("warn", ["These models may have been trained on it: ", listed(models)]),
    warnings(cautions),
  ];
}
