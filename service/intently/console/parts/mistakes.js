import { fill, h, live } from "../lib/dom.js";
import { number, percent } from "../lib/format.js";
import { badge, card, classLink, className, padded, queryLink, table } from "./content.js";
import { button } from "./controls.js";
import { exampleEditor } from "./examples.js";
import { localList } from "./lists.js";

const KINDS = {
  wrong_class: ["Wrong class", "bad"],
  accepted: ["Got a label", "bad"],
  refused: ["Too unsure", "warn"],
};

/** `narrow(label, predicted)` shows one cell of the confusion matrix, and `narrowToPair` a cell and its mirror. */
export function mistakesCard(api, { mistakes, mistakes_total }) {
  const [list, narrowed] = [h("div"), h("div.actions")];
  const columns = [
    ["Example", ({ text }) => queryLink(text), "main"],
    ["Class", ({ label }) => classLink(label), "label"],
    ["Ranked first", ({ predicted }) => classLink(predicted), "label.predicted"],
    ["Confidence", ({ confidence }) => percent(confidence, 0), "number"],
    ["Kind", ({ kind }) => badge(...KINDS[kind])],
    ["Actions", (mistake) => mistake.id !== null && tools(api, mistake), "tools"],
  ];
  const show = (rows, whenNone) =>
    fill(
      list,
      rows.length
        ? localList(rows, 15, (page) => table(columns, page, "stacking"))
        : padded(h("p.hint", whenNone)),
    );
  const showAll = () => {
    show(mistakes, "None. Real queries are messier than stored examples, so try a test set too.");
    fill(narrowed);
  };
  const listed =
    mistakes_total > mistakes.length
      ? `The first ${number(mistakes.length)} of ${number(mistakes_total)}`
      : `${number(mistakes_total)} in all`;
  const node = card(
    { title: "Mistakes", hint: `${listed}, the most confident first.`, actions: narrowed },
    list,
  );

  const isCell = (label, predicted) => (one) =>
    one.label === label && (predicted === undefined || one.predicted === predicted);
  node.narrow = (label, predicted) =>
    narrow(
      [className(label), predicted !== undefined && [" taken for ", className(predicted)]],
      isCell(label, predicted),
    );
  node.narrowToPair = (a, b) =>
    narrow([className(a), " and ", className(b)], (one) => isCell(a, b)(one) || isCell(b, a)(one));

  function narrow(name, fits) {
    show(mistakes.filter(fits), "They are not among those listed.");
    fill(
      narrowed,
      button(h("span", name), showAll, { look: "plain.small", glyph: "close", title: "Show all mistakes" }),
    );
    narrowed.firstChild.focus({ preventScroll: true });
    node.scrollIntoView({ block: "start" });
  }
  showAll();
  return node;
}

/** Once the example has changed the row is out of date, so it offers nothing more, unless that is undone. */
function tools(api, mistake) {
  const node = h("span");
  const editor = exampleEditor(api, (change) => (mistake.change = change));
  const show = () =>
    fill(node, mistake.change && !mistake.change.isUndone ? badge("Changed", "good") : editor.tools(mistake));
  show();
  return live(node, show);
}
