import { fill, h, live, said } from "../lib/dom.js";
import { exampleCount, number, percent } from "../lib/format.js";
import { calibrationCard } from "../parts/calibration.js";
import { confusedPairsCard, confusionMatrix } from "../parts/confusion.js";
import { card, classLink, emptyState, errorNotice, figures, noClassesYet, notice } from "../parts/content.js";
import { padded, pageHeader, progressBar, table, warnings } from "../parts/content.js";
import { button, iconButton } from "../parts/controls.js";
import { localList } from "../parts/lists.js";
import { mistakesCard } from "../parts/mistakes.js";
import { sinceLastRunCard } from "../parts/since-last-run.js";
import { testSet, testSetSelect } from "../parts/test-set.js";
import { thresholdCard } from "../parts/threshold.js";

export const title = "Evaluation";

const LEAD = "What the classifier gets wrong, and where to set the threshold.";
// So that fixing a class and coming back costs no second run. By the project's id, which a namesake lacks.
const lastRuns = new Map();

export async function draw({ api, details }) {
  if (!details.class_count) return [pageHeader(title, LEAD), h("div.card", noClassesYet())];
  const lastRun = () => lastRuns.get(details.id);
  const source = await testSetSelect(api, lastRun()?.source);
  const [status, results] = [h("div"), h("div.stack")];
  const staleness = live(h("div"), async () => markIfStale(await api.details()));

  function markIfStale({ revision }) {
    const isStale = lastRun() && lastRun().evaluation.revision !== revision;
    fill(
      staleness,
      isStale && notice("neutral", "The project has changed since this evaluation. Run it again."),
    );
  }

  async function run() {
    fill(status, h("div.card", padded(h("p", "Evaluating…"), progressBar("Evaluation"))));
    try {
      const asked = source.value;
      const evaluation = await api.post("evaluate", await testSet(asked));
      const current = await api.details();
      const before = lastRun()?.source === asked ? lastRun().evaluation : null;
      lastRuns.set(details.id, { evaluation, source: asked, before });
      show(current);
      fill(status);
    } catch (error) {
      fill(status, errorNotice(error));
    }
  }

  function show(current) {
    fill(results, report(api, lastRun(), current));
    markIfStale(current);
  }

  if (lastRun()) show(details);
  else {
    const advice =
      "Cross-validation asks about each stored example while it is left out. " +
      "To use a test file instead, import it into a project of its own and choose that above.";
    fill(results, h("div.card", emptyState("evaluate", "Run an evaluation to see the mistakes", advice)));
  }
  return [
    pageHeader(title, LEAD, source, button("Run evaluation", run, { look: "primary" })),
    status,
    staleness,
    results,
  ];
}

function report(api, { evaluation, before }, details) {
  const { accuracy, macro_f1, out_of_scope, out_of_scope_recall, calibration, classes } = evaluation;
  const mistakes = mistakesCard(api, evaluation);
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
  const asked = `${exampleCount(evaluation.examples)}, ${evaluation.method === "test_set" ? "test set" : "cross-validated"}`;
  const was = (measure, otherwise) => (before ? `was ${percent(before[measure])}` : otherwise);

  return [
    warnings(evaluation.warnings),
    card(
      { title: "Results", hint: `${asked}, with ${evaluation.model}` },
      figures(
        ["Accuracy", percent(accuracy), was("accuracy", "the right class ranks first")],
        ["Macro F1", percent(macro_f1), was("macro_f1", "each class counts alike")],
        details.multi_label && ["Micro F1", percent(evaluation.micro_f1), was("micro_f1", "each label counts alike")],
        [
          "Out-of-scope recall",
          percent(out_of_scope_recall),
          out_of_scope ? `of ${exampleCount(out_of_scope)}` : "no such examples",
        ],
        ["Calibration error", percent(calibration.error), "lower is better"],
      ),
    ),
    before && sinceLastRunCard(before, evaluation),
    h(
      "div.columns.wide-first.even",
      thresholdCard(api, evaluation, details),
      calibrationCard(api, evaluation),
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
      confusedPairsCard(evaluation.confusion, mistakes.narrowToPair),
    ),
    mistakes,
  ];
}
