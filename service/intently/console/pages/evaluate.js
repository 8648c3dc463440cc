import { fill, h, live, said } from "../lib/dom.js";
import { exampleCount, number, percent } from "../lib/format.js";
import { calibrationCard } from "../parts/calibration.js";
import { confusedPairsCard, confusionMatrix } from "../parts/confusion.js";
import {
  card,
  classLink,
  emptyState,
  errorNotice,
  figures,
  noClassesYet,
  notice,
  padded,
  pageHeader,
  progressBar,
  table,
  warnings,
} from "../parts/content.js";
import { button, iconButton } from "../parts/controls.js";
import { guaranteeCard } from "../parts/guarantee.js";
import { localList } from "../parts/lists.js";
import { mistakesCard } from "../parts/mistakes.js";
import { sinceLastRunCard } from "../parts/since-last-run.js";
import { testSet, testSetSelect } from "../parts/test-set.js";
import { thresholdCard } from "../parts/threshold.js";

export const title = "Evaluation";

const LEAD = "What the classifier gets wrong, and where to set the threshold.";
// So that fixing a class and coming back costs no second run. By the project's id, which a namesake lacks.
const lastRuns = new Map();
const runsUnderWay = new Map();

export async function draw({ api, details }) {
  if (!details.class_count) return [pageHeader(title, LEAD), h("div.card", noClassesYet())];
  const lastRun = () => lastRuns.get(details.id);
  const source = await testSetSelect(api, (runsUnderWay.get(details.id) ?? lastRun())?.source);
  const [status, results] = [h("div"), h("div.stack")];
  const guarantee = guaranteeCard(api, async () => (await testSet(source.value)).examples);
  const staleness = live(h("div"), async () => markIfStale(await api.details()));

  function markIfStale({ revision }) {
    const isStale = lastRun() && lastRun().evaluation.revision !== revision;
    fill(
      staleness,
      isStale && notice("neutral", "The project has changed since this evaluation. Run it again."),
    );
  }

  function run() {
    if (!runsUnderWay.has(details.id))
      runsUnderWay.set(details.id, { source: source.value, ended: evaluate(api, details.id, source.value) });
    return follow();
  }

  /** The run may have been started on an earlier visit. */
  async function follow() {
    fill(status, h("div.card", padded(h("p", "Evaluating…"), progressBar("Evaluation"))));
    try {
      await runsUnderWay.get(details.id).ended;
      if (api.signal.aborted) return;
      show(await api.details());
      fill(status);
    } catch (error) {
      if (api.signal.aborted) return;
      fill(status, errorNotice(error));
    }
    runsUnderWay.delete(details.id);
  }

  function show(current) {
    fill(results, report(api, lastRun(), current, guarantee));
    markIfStale(current);
  }

  if (lastRun()) show(details);
  else {
    const advice =
      "Cross-validation asks about each stored example while it is left out. " +
      "To use a test file instead, import it into a project of its own and choose that above.";
    fill(
      results,
      h("div.card", emptyState("evaluate", "Run an evaluation to see the mistakes", advice)),
      guarantee,
    );
  }
  if (runsUnderWay.has(details.id)) follow();
  return [
    pageHeader(title, LEAD, source, button("Run evaluation", run, { look: "primary" })),
    status,
    staleness,
    results,
  ];
}

async function evaluate(api, projectId, source) {
  const { examples } = await testSet(source);
  const evaluation = await api.post("evaluate", { examples });
  const last = lastRuns.get(projectId);
  const isSameTestSet = last && JSON.stringify(last.examples) === JSON.stringify(examples);
  lastRuns.set(projectId, { evaluation, source, examples, before: isSameTestSet ? last.evaluation : null });
}

const SCORE_COLUMNS = [
  ["Asked", ({ support }) => number(support), "number"],
  ["Precision", ({ precision }) => percent(precision, 0), "number"],
  ["Recall", ({ recall }) => percent(recall, 0), "number"],
  ["F1", ({ f1 }) => percent(f1, 0), "number"],
];

function report(api, { evaluation, before }, details, guarantee) {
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
    ...SCORE_COLUMNS,
    [
      "Matrix",
      ({ label }) => iconButton("search", `Show ${label} in the matrix`, () => focusOn(label)),
      "tools",
    ],
  ];
  const asked = `${exampleCount(evaluation.examples)}, ${evaluation.method === "test_set" ? "test set" : "cross-validated"}`;
  const wasOn = before?.examples === evaluation.examples ? "" : `, on ${exampleCount(before?.examples ?? 0)}`;
  const was = (measure, otherwise) => (before ? `was ${percent(before[measure])}${wasOn}` : otherwise);

  return [
    warnings(evaluation.warnings),
    card(
      { title: "Results", hint: `${asked}, with ${evaluation.model}` },
      figures(
        ["Accuracy", percent(accuracy), was("accuracy", "the right class ranks first")],
        ["Macro F1", percent(macro_f1), was("macro_f1", "each class counts alike")],
        details.multi_label && [
          "Micro F1",
          percent(evaluation.micro_f1),
          was("micro_f1", "each label counts alike"),
        ],
        [
          "Out-of-scope recall",
          percent(out_of_scope_recall),
          out_of_scope ? `of ${exampleCount(out_of_scope)}` : "no such examples",
        ],
        ["Calibration error", percent(calibration.error), "lower is better"],
      ),
    ),
    before && sinceLastRunCard(before, evaluation),
    guarantee,
    h("div.columns.wide-first.even", thresholdCard(api, evaluation, details), calibrationCard(evaluation)),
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
    evaluation.groups.length > 0 && groupsCard(evaluation),
    mistakes,
  ];
}

function groupsCard({ groups, group_accuracy }) {
  const columns = [["Group", ({ label }) => said(label), "label"], ...SCORE_COLUMNS];
  return card(
    {
      title: "Groups",
      hint: `After the threshold, ${percent(group_accuracy)} of their queries get the right group.`,
    },
    localList(groups, 8, (rows) => table(columns, rows)),
  );
}
