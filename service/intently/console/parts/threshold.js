import { projectPath } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { fill, h, live, setVars } from "../lib/dom.js";
import { classCount, percent } from "../lib/format.js";
import { outdated } from "../lib/problems.js";
import { announce } from "./announce.js";
import { line, unitChart } from "./chart.js";
import { card, padded, warnings } from "./content.js";
import { button } from "./controls.js";

const SERIES = [
  ["precision", "Precision", "of given labels are right", "first"],
  ["coverage", "Coverage", "of in-scope queries", "second"],
  ["out_of_scope_recall", "Given no label", "of out-of-scope queries", "third"],
];

export function thresholdCard(api, evaluation, details) {
  const { project_curve: curve, suggested, wanted_precision, class_thresholds, at_threshold } = evaluation;
  const series = SERIES.filter(([measure]) => curve.some((point) => point[measure] !== null));
  const [readings, value, marker] = [h("dl.readings"), h("output"), h("span.marker")];
  const slider = h("input", {
    type: "range",
    min: 0,
    max: 1,
    step: 0.01,
    value: details.threshold ?? at_threshold.threshold,
    oninput: show,
  });
  const inForce = live(h("span.hint"), async () => showInForce(await api.details()));
  let seen;

  function showInForce({ threshold }) {
    seen = threshold;
    inForce.textContent = `In force: ${threshold === null ? "the model's own" : threshold}`;
  }

  function show() {
    const point = curve[Math.round(slider.valueAsNumber * (curve.length - 1))];
    value.textContent = slider.valueAsNumber.toFixed(2);
    setVars(marker, { x: slider.value });
    fill(
      readings,
      series.map(([measure, name, meaning, look]) =>
        h("div", h(`dt.${look}`, name), h("dd", percent(point[measure])), h("dd.hint", meaning)),
      ),
    );
    slider.ariaValueText = `${value.textContent}: precision ${percent(point.precision)}, coverage ${percent(point.coverage)}`;
  }

  function suggest() {
    slider.value = suggested.threshold;
    show();
  }

  async function apply() {
    const [threshold, before] = [slider.valueAsNumber, seen];
    const set = (write, value) => write("PATCH", projectPath(api.project), { threshold: value });
    const change = await commit(api, (write, current) => {
      if (current.threshold !== before) {
        throw outdated("Someone has changed the threshold meanwhile. Press again to replace theirs.");
      }
      return set(write, threshold);
    });
    await announce(`The project's threshold is now ${threshold.toFixed(2)}.`, change, {
      inverse: (write) => set(write, before),
    });
  }

  const lines = series.map(([measure, , , look]) =>
    line(
      look,
      curve.filter((point) => point[measure] !== null).map((point) => [point.threshold, point[measure]]),
    ),
  );
  slider.ariaLabel = "Threshold";
  show();
  showInForce(details);
  const wanted = `${percent(wanted_precision, 0)} precision`;
  return card(
    { title: "Threshold", hint: "A higher one answers less often, and is wrong less often." },
    padded(
      readings,
      h(
        "div",
        unitChart("Precision and coverage at each threshold", lines, marker),
        h("div.slider", value, slider),
      ),
      class_thresholds > 0 &&
        h(
          "p.hint",
          `The figures allow for ${classCount(class_thresholds)} with a threshold of its own, which stays.`,
        ),
      warnings(evaluation.suggestion_warnings),
    ),
    h(
      "footer.actions.end",
      inForce,
      suggested
        ? button(`Find ${wanted}`, suggest, { look: "plain.small" })
        : h("span.hint", `No threshold gives ${wanted}.`),
      button("Use this threshold", apply, { look: "plain.small" }),
    ),
  );
}
