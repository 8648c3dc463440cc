import { fill, h } from "../lib/dom.js";
import { count, NOTHING, percent, points } from "../lib/format.js";
import { card, classLink, padded, table, warnings } from "./content.js";
import { field, form, select, submitButton } from "./controls.js";
import { localList } from "./lists.js";
import { testSet } from "./test-set.js";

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

  async function submit({ first, second, source }) {
    fill(results);
    const questions = await testSet(source);
    const before = await api.post("evaluate", { ...questions, model: first });
    fill(results, comparison(before, await api.post("evaluate", { ...questions, model: second })));
  }

  const fields = h(
    "div.fields.with-button",
    field("Model", select("first", options, { value: other.id })),
    field("Against", select("second", options, { value: active.id })),
    field("Test set", testSetControl),
    submitButton("Compare", "plain"),
  );
  return card(
    { title: "Compare", hint: "Both get the same questions. Nothing is switched." },
    padded(form(submit, fields)),
    results,
  );
}

function comparison(first, second) {
  const columns = (heading, nameOf) => [
    [heading, nameOf, "label"],
    [first.model, ({ a }) => percent(a), "number"],
    [second.model, ({ b }) => percent(b), "number"],
    ["Change, in points", change, "number"],
  ];
  const earlier = new Map(first.classes.map(({ label, f1 }) => [label, f1]));
  const moved = second.classes
    .map(({ label, f1 }) => ({ label, a: earlier.get(label) ?? 0, b: f1 }))
    .filter(({ a, b }) => a !== b)
    .sort((one, other) => one.b - one.a - (other.b - other.a));
  const measures = MEASURES.map(([name, of]) => ({ name, a: of(first), b: of(second) }));
  const cautions = [...new Set([...first.warnings, ...second.warnings])];
  return [
    cautions.length > 0 && h("div.padded.flush", warnings(cautions)),
    table(
      columns(`On ${count(second.examples, "example")}`, ({ name }) => name),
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

function change({ a, b }) {
  if (a === null || b === null) return NOTHING;
  return h(a === b ? "span" : b > a ? "span.gain" : "span.loss", points(b - a));
}
