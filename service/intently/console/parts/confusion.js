// A matrix of hundreds of classes is unreadable and nearly empty, so this shows a few at a time.

import { fill, h, said } from "../lib/dom.js";
import { count, number, OUT_OF_SCOPE } from "../lib/format.js";
import { card, classLink, padded, table } from "./content.js";
import { button } from "./controls.js";
import { localList } from "./lists.js";

const CLASSES_SHOWN = 16;

/** `onCell(label, predicted)` is called for a cell of mistakes. `around(label)` narrows it to one class. */
export function confusionMatrix(cells, onCell) {
  const rows = Map.groupBy(cells, ({ label }) => label);
  const errors = cells.filter((cell) => cell.label !== cell.predicted).sort((a, b) => b.count - a.count);
  const node = h("div");

  function show(confusions, others) {
    // The worst pairs first, each side by side, so that their cells fall in one view.
    const labels = new Set([...confusions.flatMap((cell) => [cell.label, cell.predicted]), ...others]);
    fill(
      node,
      localList([...labels], CLASSES_SHOWN, (shown) => grid(shown, rows, onCell), "classes"),
    );
  }

  node.all = () => show(errors, rows.keys());
  node.around = (label) =>
    show(
      errors.filter((cell) => cell.label === label || cell.predicted === label),
      [label],
    );
  node.all();
  return node;
}

function grid(labels, rows, onCell) {
  const name = (label) => label ?? OUT_OF_SCOPE;
  const heading = (label, scope) => h("th", { scope, title: name(label) }, h("span", said(name(label))));
  const sum = (cells) => cells.reduce((total, cell) => total + cell.count, 0);
  const unseen = (label) => (rows.get(label) ?? []).filter((cell) => !labels.includes(cell.predicted));
  const hasRest = labels.some((label) => unseen(label).length);

  function row(label) {
    const cells = rows.get(label) ?? [];
    function cell(found, predicted) {
      const amount = sum(found);
      if (!amount) return h("td");
      const vars = { share: amount / sum(cells) };
      if (predicted === label) return h("td.right", { vars }, amount);
      const taken = predicted === undefined ? "other classes" : name(predicted);
      const title = `${name(label)} taken for ${taken}: ${count(amount, "example")}`;
      const onclick = () => onCell(label, predicted);
      return h("td.wrong", { vars }, h("button", { title, "aria-label": title, onclick }, amount));
    }
    return h(
      "tr",
      heading(label, "row"),
      labels.map((predicted) =>
        cell(
          cells.filter((one) => one.predicted === predicted),
          predicted,
        ),
      ),
      hasRest && cell(unseen(label)),
    );
  }

  const headings = [
    labels.map((label) => heading(label, "col")),
    hasRest && h("th", { scope: "col" }, h("span", h("em.no-class", "Others"))),
  ];
  return h(
    "div.scroller.padded",
    h(
      "table.matrix",
      h("thead", h("tr", h("td.hint", "True ↓  Predicted →"), headings)),
      h("tbody", labels.map(row)),
    ),
  );
}

/** One row for two classes, whichever was taken for which. */
export function confusedPairsCard(cells, onPair) {
  const errors = cells.filter((cell) => cell.label !== cell.predicted).sort((a, b) => b.count - a.count);
  const pairs = [
    ...Map.groupBy(errors, (cell) =>
      JSON.stringify([cell.label ?? "", cell.predicted ?? ""].sort()),
    ).values(),
  ]
    .map(([{ label, predicted, count: there }, mirror]) => ({
      label,
      predicted,
      there,
      back: mirror?.count ?? 0,
    }))
    .sort((a, b) => b.there + b.back - (a.there + a.back));
  const times = ({ label, predicted, there, back }) =>
    button(number(there + back), () => onPair(label, predicted), {
      look: "plain.small",
      title: "Show these mistakes",
    });
  const columns = [
    ["Class", ({ label }) => classLink(label), "label"],
    ["Confused with", ({ predicted }) => classLink(predicted), "label"],
    ["Each way", ({ there, back }) => `${number(there)} → · ← ${number(back)}`, "number.aside"],
    ["Times", times, "number"],
  ];
  return card(
    { title: "Most confused pairs", hint: "Merge them, or add examples that tell them apart." },
    pairs.length
      ? localList(pairs, 8, (rows) => table(columns, rows))
      : padded(h("p.hint", "No class was taken for another.")),
  );
}
