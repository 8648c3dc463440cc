import { h, said } from "../lib/dom.js";
import { classCount, count, excerpt, NOTHING, number } from "../lib/format.js";
import { badge, card, className, figures, notice, padded, table, warnings } from "./content.js";
import { button } from "./controls.js";
import { fieldChange } from "./diff.js";
import { localList } from "./lists.js";
import { inFieldsWords } from "./upload.js";

const CHANGES = { added: ["New", "good"], changed: ["Changed", "accent"], removed: ["Removed", "bad"] };
const signed = (sign, value) => (value ? sign + number(value) : NOTHING);

const example = (sign, [text]) => text !== undefined && h("div", `${sign} `, said(excerpt(text)));
const details = ({ change, added, sample, removed_sample, fields }) => [
  example("−", removed_sample),
  added > 0 && example("+", sample),
  change === "changed" && fields.map(fieldChange),
];

const CHANGE_COLUMNS = [
  ["Class", ({ name }) => className(name), "label"],
  ["Change", ({ change }) => badge(...CHANGES[change])],
  ["Such as", details, "aside"],
  ["Added", ({ added }) => signed("+", added), "number"],
  ["Removed", ({ removed }) => signed("−", removed), "number"],
];
const SKIPPED_COLUMNS = [
  ["Where", ({ where }) => said(where), "label"],
  ["Why", ({ why }) => said(why)],
];

/** `meanings` are the buttons that say what a label such as "out of scope" stands for. */
export function importPreview(report, formatName, start, meanings) {
  const { changes, setting_changes, ambiguous_labels } = report;
  const changesAnything = changes.length > 0 || setting_changes.length > 0;
  const isSettled = ambiguous_labels.length === 0;
  const unlisted = report.changes_total - changes.length;
  return [
    warnings(report.warnings.filter((text) => !text.includes("out_of_scope_label")).map(inFieldsWords)),
    !isSettled &&
      notice(
        "neutral",
        `The file has the label “${ambiguous_labels.join("”, “")}”. What does it stand for?`,
        h("div.actions", meanings),
      ),
    card(
      {
        title: "Preview",
        hint: `Read as ${formatName}. Nothing is stored yet.`,
        actions: changesAnything && isSettled && button("Import", start, { look: "primary" }),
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
      report.fields_overwritten > 0 && padded(h("p", `${overwritten(report)} will be overwritten.`)),
      setting_changes.length > 0 && padded(h("strong", "Settings"), setting_changes.map(fieldChange)),
      changes.length > 0 && localList(changes, 10, (rows) => table(CHANGE_COLUMNS, rows), "listed"),
      unlisted > 0 && padded(h("p", `${count(unlisted, "more change")} not listed.`)),
      !changesAnything && padded(notice("neutral", "The project already holds everything in this file.")),
    ),
    skippedCard(report),
  ];
}

export const overwritten = ({ fields_overwritten }) =>
  `${number(fields_overwritten)} of the classes' descriptions, thresholds, groups, patterns and metadata`;

export const skippedCard = ({ skipped, skipped_total }) =>
  skipped.length > 0 &&
  card(
    { title: `Skipped: ${count(skipped_total, "entry", "entries")}` },
    localList(skipped, 10, (rows) => table(SKIPPED_COLUMNS, rows), "listed"),
  );
