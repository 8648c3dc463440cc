import { fill, h } from "../lib/dom.js";
import { count, NOTHING, percent, points } from "../lib/format.js";
import { card, classLink, padded, table, warnings } from "./content.js";
import { field, form, select, submitButton } from "./controls.js";
import { localList } from "./lists.js";
import { testSet } from "./test-set.js";

/** @type {[string, (evaluation: any) => number][]} */
const MEASURES = [
  ["Accuracy", (result) => result.accuracy],
  ["Macro F1", (result) => result.macro_f1],
  ["Precision at the threshold", (result) => result.at_threshold.precision],
  ["Coverage at the threshold", (result) => result.at_threshold.coverage],
  ["Out-of-scope recall", (result) => result.out_of_scope_recall],
];

/** Asks two models the same questions. It switches nothing. */
export function compareCard(api, models, testSetControl) {
  const options = models.map(({ id }) => [id, id]);
  const active = models.find((model) => model.active) ?? models[0];
  const other = models.find((model) => model.previous) ?? models.find((model) => model !== active);
  const results = h("div");

  async function submit({ model, baseline, source }) {
    if (model === baseline) throw new Error("Choose two different models.");
    fill(results);
    const questions = await testSet(source);
    const evaluate = (id) => api.post("evaluate", { ...questions, model: id });
    fill(results, comparison(await evaluate(baseline), await evaluate(model), active.id));
  }

  const fields = h(
    "div.fields.with-button",
    field("Model", select("model", options, { value: other.id })),
    field("Against", select("baseline", options, { value: active.id })),
    field("Test set", testSetControl),
    submitButton("Compare", "plain"),
  );
  return card(
    { title: "Compare", hint: "Both get the same questions. Nothing is switched." },
    padded(form(submit, fields)),
    results,
  );
}

/** A gain is always the model's over the baseline. */
function comparison(baseline, model, activeId) {
  const named = (result) => (result.model === activeId ? `${result.model} (active)` : result.model);
  const columns = (heading, nameOf) => [
    [heading, nameOf, "label"],
    [named(model), ({ after }) => percent(after), "number"],
    [named(baseline), ({ before }) => percent(before), "number"],
    [`Points that ${model.model} gains`, ({ before, after }) => gain(before, after), "number"],
  ];
  const moved = movedClasses(baseline, model);
  const measures = MEASURES.map(([name, of]) => ({ name, before: of(baseline), after: of(model) }));
  const cautions = [...new Set([...baseline.warnings, ...model.warnings])];
  return [
    cautions.length > 0 && h("div.padded.flush", warnings(cautions)),
    table(
      columns(`On ${count(model.examples, "example")}`, ({ name }) => name),
      measures,
      "compared",
    ),
    moved.length > 0 &&
      localList(moved, 8, (rows) =>
        table(
          columns("F1 by class, losses first", ({ label }) => classLink(label)),
          rows,
          "compared",
        ),
      ),
  ];
}

/** The classes whose F1 differs between two evaluations, losses first. */
export function movedClasses(earlier, later) {
  const scores = new Map(earlier.classes.map(({ label, f1 }) => [label, f1]));
  return later.classes
    .map(({ label, f1 }) => ({ label, before: scores.get(label) ?? null, after: f1 }))
    .filter(({ before, after }) => before !== null && before !== after)
    .sort((one, other) => one.after - one.before - (other.after - other.before));
}

export function gain(before, after) {
  if (before === null || after === null) return NOTHING;
  return h(before === after ? "span" : after > before ? "span.gain" : "span.loss", points(after - before));
}
