import { h, said } from "../lib/dom.js";
import { classCount, count, excerpt, NOTHING, number } from "../lib/format.js";
import { badge, card, className, figures, notice, padded, table, warnings } from "./content.js";
import { button } from "./controls.js";
import { localList } from "./lists.js";

const CHANGES = { added: ["New", "good"], changed: ["Changed", "accent"], removed: ["Removed", "bad"] };
const signed = (sign, value) => (value ? sign + number(value) : NOTHING);

const CHANGE_COLUMNS = [
  ["Class", ({ name }) => className(name), "label"],
  ["Change", ({ change }) => badge(...CHANGES[change])],
  ["Such as", ({ sample }) => sample.length > 0 && said(excerpt(sample[0])), "aside"],
  ["Added", ({ added }) => signed("+", added), "number"],
  ["Removed", ({ removed }) => signed("−", removed), "number"],
];
const SKIPPED_COLUMNS = [
  ["Where", ({ where }) => said(where), "label"],
  ["Why", ({ why }) => said(why)],
];

export function importPreview(report, formatName, start) {
  const { changes, settings } = report;
  const changesAnything = changes.length > 0 || settings !== null;
  return [
    warnings(report.warnings),
    card(
      {
        title: "Preview",
        hint: `Read as ${formatName}. Nothing is stored yet.`,
        actions: changesAnything && button("Import", start, { look: "primary" }),
      },
      figures(
        [
          "In the file",
          number(report.examples + report.out_of_scope),
          `examples, in ${classCount(report.classes)}`,
        ],
        ["To add", number(report.added), `examples and ${classCount(report.classes_added)}`],
        ["To remove", number(report.removed), `examples and ${classCount(report.classes_removed)}`],
        [
          "Skipped",
          number(report.skipped_total),
          report.skipped_total ? "see why below" : "all of it was read",
        ],
      ),
      settings && padded(h("p", "Settings: ", h("code", JSON.stringify(settings)))),
      changes.length > 0 && localList(changes, 10, (rows) => table(CHANGE_COLUMNS, rows), "listed"),
      !changesAnything && padded(notice("neutral", "The project already holds everything in this file.")),
    ),
    skippedCard(report),
  ];
}

export const skippedCard = ({ skipped, skipped_total }) =>
  skipped.length > 0 &&
  card(
    { title: `Skipped: ${count(skipped_total, "entry", "entries")}` },
    localList(skipped, 10, (rows) => table(SKIPPED_COLUMNS, rows), "listed"),
  );
