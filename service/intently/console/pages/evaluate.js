import { fill, h, said } from "../lib/dom.js";
import { count, number, percent } from "../lib/format.js";
import { confusionMatrix } from "../parts/confusion.js";
import { card, classLink, emptyState, figures, noClassesYet, notice } from "../parts/content.js";
import { padded, pageHeader, progressBar, table, warnings } from "../parts/content.js";
import { button, iconButton } from "../parts/controls.js";
import { localList } from "../parts/lists.js";
import { mistakesCard } from "../parts/mistakes.js";
import { testSet, testSetSelect } from "../parts/test-set.js";
import { calibrationCard, thresholdCard } from "../parts/threshold.js";

export const title = "Evaluation";

const LEAD = "What the classifier gets wrong, and where to set the threshold.";
const lastRuns = new Map(); // by project, so that fixing a class and coming back costs no second run

export async function draw({ api, details }) {
  if (!details.class_count) return [pageHeader(title, LEAD), h("div.card", noClassesYet())];
  const source = await testSetSelect(api, lastRuns.get(api.project)?.source);
  const [status, results] = [h("div"), h("div.stack")];
  const markStale = () =>
    fill(status, notice("neutral", "The project has changed since this evaluation. Run it again."));

  async function run() {
    fill(status, h("div.card", padded(h("p", "Evaluating…"), progressBar("Evaluation"))));
    try {
      const asked = source.value;
      const evaluation = await api.post("evaluate", await testSet(asked));
      const last = lastRuns.get(api.project);
      lastRuns.set(api.project, {
        evaluation,
        source: asked,
        before: last?.source === asked ? last.evaluation : null,
      });
      show();
      fill(status);
    } catch (error) {
      fill(status, notice("bad", error.message));
    }
  }

  const show = () => fill(results, report(api, lastRuns.get(api.project), markStale));
  if (lastRuns.has(api.project)) {
    show();
    if (lastRuns.get(api.project).evaluation.revision !== details.revision) markStale();
  } else {
    const advice =
      "Cross-validation asks about each stored example while it is left out. " +
      "To use a test file instead, import it into a project of its own and choose that above.";
    fill(results, h("div.card", emptyState("evaluate", "Run an evaluation to see the mistakes", advice)));
  }
  return [
    pageHeader(title, LEAD, source, button("Run evaluation", run, { look: "primary" })),
    status,
    results,
  ];
}

function report(api, { evaluation, before }, onChange) {
  const { accuracy, macro_f1, out_of_scope, out_of_scope_recall, at_threshold, calibration, classes } =
    evaluation;
  const mistakes = mistakesCard(api, evaluation, onChange);
  const matrix = confusionMatrix(evaluation.confusion, mistakes.narrow);
  const narrowed = h("div.actions");

  function focusOn(label) {
    matrix.around(label);
    const widen = () => {
      matrix.all();
      fill(narrowed);
    };
    fill(narrowed, button(h("span", "Around ", said(label)), widen, { look: "plain.small", glyph: "close" }));
    narrowed.firstChild.focus();
  }

  const classColumns = [
    ["Class", ({ label }) => classLink(label), "label"],
    ["Asked", ({ support }) => number(support), "number"],
    ["Precision", ({ precision }) => percent(precision, 0), "number"],
    ["Recall", ({ recall }) => percent(recall, 0), "number"],
    ["F1", ({ f1 }) => percent(f1, 0), "number"],
    [
      "Matrix",
      ({ label }) => iconButton("search", `Show ${label} in the matrix`, () => focusOn(label)),
      "tools",
    ],
  ];
  const pairColumns = [
    ["Class", ({ label }) => classLink(label), "label"],
    ["Taken for", ({ predicted }) => classLink(predicted), "label"],
    [
      "Times",
      (cell) =>
        button(number(cell.count), () => mistakes.narrow(cell.label, cell.predicted), {
          look: "plain.small",
          title: "Show these mistakes",
        }),
      "number",
    ],
  ];
  const asked = `${count(evaluation.examples, "example")}, ${evaluation.method === "test_set" ? "test set" : "cross-validated"}`;
  const was = (measure, otherwise) => (before ? `was ${percent(before[measure])}` : otherwise);

  return [
    warnings(evaluation.warnings),
    card(
      { title: "Results", hint: `${asked}, with ${evaluation.model}` },
      figures(
        ["Accuracy", percent(accuracy), was("accuracy", "the right class ranks first")],
        ["Macro F1", percent(macro_f1), was("macro_f1", "each class counts alike")],
        [
          "Out-of-scope recall",
          percent(out_of_scope_recall),
          out_of_scope ? `of ${count(out_of_scope, "example")}` : "no such examples",
        ],
        ["Calibration error", percent(calibration.error), "lower is better"],
      ),
    ),
    h(
      "div.columns.wide-first.even",
      thresholdCard(api, evaluation, at_threshold.threshold),
      calibrationCard(calibration),
    ),
    card(
      {
        title: "Confusion matrix",
        hint: "The most confused classes come first. A red cell leads to its mistakes.",
        actions: narrowed,
      },
      matrix,
    ),
    h(
      "div.columns",
      card(
        { title: "Classes", hint: "The worst first." },
        localList(classes, 8, (rows) => table(classColumns, rows)),
      ),
      card(
        { title: "Most confused pairs", hint: "Merge them, or add examples that tell them apart." },
        evaluation.confused.length
          ? localList(evaluation.confused, 8, (rows) => table(pairColumns, rows))
          : padded(h("p.hint", "No class was taken for another.")),
      ),
    ),
    mistakes,
  ];
}
