// A matrix of hundreds of classes is unreadable and nearly empty, so this shows a few at a time.

import { fill, h, said } from "../lib/dom.js";
import { count, OUT_OF_SCOPE } from "../lib/format.js";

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
