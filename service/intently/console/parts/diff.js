// What a write changed, or would change.

import { h, said } from "../lib/dom.js";
import { excerpt, NOTHING, number } from "../lib/format.js";
import { badge, className, table } from "./content.js";
import { localList } from "./lists.js";

export const LISTED = 500;

const CHANGES = { added: ["Added", "good"], changed: ["Changed", "accent"], removed: ["Removed", "bad"] };
const SETTINGS = {
  threshold: "Threshold",
  retriever: "Retriever",
  multi_label: "Labels overlap",
  confidence_slope: "Slope of confidence",
  confidence_intercept: "Intercept of confidence",
  model: "Model",
  log_queries: "Log unsure queries",
  log_retention_days: "Days to keep queries",
  log_sample: "Share of confident answers logged",
  log_redact: "Mask personal data",
  history_days: "Days of history",
};
const COLUMNS = [
  ["Change", ({ change }) => badge(...CHANGES[change])],
  ["Of", ({ subject }) => subject, "label"],
  ["What", ({ values }) => values, "main"],
];

const shown = (value) =>
  value === null ? NOTHING : said(excerpt(typeof value === "string" ? value : JSON.stringify(value), 200));
const fromTo = (before, after) => [h("del", before), " → ", h("ins", after)];

function classRow({ change, name, old, new: next }) {
  const differs = (field) => JSON.stringify(old[field]) !== JSON.stringify(next[field]);
  const values =
    change === "changed"
      ? Object.keys(old)
          .filter(differs)
          .map((field) => h("div", `${field}: `, fromTo(shown(old[field]), shown(next[field]))))
      : "The class";
  return { change, subject: className(name), values };
}

function exampleRow({ change, old, new: next }) {
  const [before, after] = [old ?? next, next ?? old];
  const side = (field, draw) =>
    before[field] === after[field] ? draw(after[field]) : fromTo(draw(before[field]), draw(after[field]));
  return { change, subject: side("label", className), values: side("text", shown) };
}

const settingRow = ({ name, old, new: next }) => ({
  change: "changed",
  subject: SETTINGS[name] ?? name,
  values: fromTo(shown(old), shown(next)),
});

export function diffTable({ classes, examples, settings, classes_total, examples_total }) {
  const entries = [
    ...settings.map((one) => () => settingRow(one)),
    ...classes.map((one) => () => classRow(one)),
    ...examples.map((one) => () => exampleRow(one)),
  ];
  if (!entries.length) return h("p.hint.padded", "Nothing differs.");
  const unlisted = classes_total - classes.length + examples_total - examples.length;
  const page = (rows) =>
    table(
      COLUMNS,
      rows.map((row) => row()),
      "stacking",
    );
  return [
    localList(entries, 8, page, "changes"),
    unlisted > 0 && h("p.hint.padded", `And ${number(unlisted)} more, which are not listed.`),
  ];
}
