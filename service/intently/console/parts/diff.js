// What a write changed, or would change.

import { isEmptyDiff } from "../lib/changes.js";
import { h, said } from "../lib/dom.js";
import { classCount, count, exampleCount, excerpt, number, queryCount } from "../lib/format.js";
import { fieldName, fieldValue } from "../lib/wording.js";
import { badge, className, padded, table } from "./content.js";
import { localList } from "./lists.js";

export const LISTED = 500;

const CHANGES = { added: ["Added", "good"], changed: ["Changed", "accent"], removed: ["Removed", "bad"] };
const COLUMNS = [
  ["Change", ({ change }) => badge(...CHANGES[change])],
  ["Of", ({ subject }) => subject, "label"],
  ["What", ({ values }) => values, "main"],
];

const fromTo = (before, after) => [h("del", before), " → ", h("ins", after)];

const valueChange = ({ name, old, new: next }) =>
  fromTo(said(fieldValue(name, old)), said(fieldValue(name, next)));

/** Of a setting, or of a class's field. */
export const fieldChange = (change) => h("div", `${fieldName(change.name)}: `, valueChange(change));

function classRow({ change, name, old, new: next }) {
  const differs = (field) => JSON.stringify(old[field]) !== JSON.stringify(next[field]);
  const values =
    change === "changed"
      ? Object.keys(old)
          .filter(differs)
          .map((field) => fieldChange({ name: field, old: old[field], new: next[field] }))
      : "The class";
  return { change, subject: className(name), values };
}

function exampleRow({ change, old, new: next }) {
  const [before, after] = [old ?? next, next ?? old];
  const side = (field, draw) =>
    before[field] === after[field] ? draw(after[field]) : fromTo(draw(before[field]), draw(after[field]));
  return {
    change,
    subject: side("label", className),
    values: side("text", (text) => said(excerpt(text, 200))),
  };
}

const settingRow = (setting) => ({
  change: "changed",
  subject: fieldName(setting.name),
  values: valueChange(setting),
});

export const unlistedCount = ({ classes, examples, classes_total, examples_total }) =>
  classes_total - classes.length + examples_total - examples.length;

/** The totals come first, and among the rows the removals, so that no loss hides in a long list. */
export function diffTable(diff) {
  const rows = [
    ...diff.settings.map(settingRow),
    ...diff.classes.map(classRow),
    ...diff.examples.map(exampleRow),
  ];
  rows.sort((a, b) => Number(b.change === "removed") - Number(a.change === "removed"));
  const unlisted = unlistedCount(diff);
  return [
    padded(totals(diff)),
    rows.length > 0 && localList(rows, 6, (page) => table(COLUMNS, page, "stacking"), "changes"),
    unlisted > 0 && h("p.hint.padded", `And ${number(unlisted)} more, which are not listed.`),
  ];
}

function totals(diff) {
  const { class_counts, example_counts, settings, reordered, queries_restored, queries_removed } = diff;
  const total = (change) => {
    const amounts = [
      class_counts[change] && classCount(class_counts[change]),
      example_counts[change] && exampleCount(example_counts[change]),
      change === "changed" && settings.length && count(settings.length, "setting"),
    ].filter(Boolean);
    return amounts.length > 0 && badge(`${CHANGES[change][0]}: ${amounts.join(", ")}`, CHANGES[change][1]);
  };
  return h(
    "div.actions",
    isEmptyDiff(diff) && h("p.hint", "Nothing differs."),
    ["removed", "changed", "added"].map(total),
    reordered > 0 && badge(`Stored anew in another order: ${number(reordered)} classes and examples`, "warn"),
    queries_restored > 0 && badge(`Unlabelled again: ${queryCount(queries_restored)}`),
    queries_removed > 0 && badge(`Labelled again: ${queryCount(queries_removed)}`),
  );
}
