// A promised precision: making one from a labelled sample, and showing whether it still holds.

import { fill, h, live } from "../lib/dom.js";
import { percent, queryCount } from "../lib/format.js";
import { href } from "../lib/route.js";
import { announce } from "./announce.js";
import { chart, line } from "./chart.js";
import { badge, card, figures, notice, padded, warnings } from "./content.js";
import { field, form, linkButton, submitButton } from "./controls.js";
import { confirmPreview } from "./preview.js";

const NO_SAMPLE =
  "A guarantee takes a random sample of real queries, with their labels. " +
  "Import one into a project of its own, and choose that as the test set at the top of this page.";

/** `sample()` resolves to the labelled queries, if a test set is chosen. */
export function guaranteeCard(api, sample) {
  async function submit({ wanted }) {
    const examples = await sample();
    if (!examples) throw new Error(NO_SAMPLE);
    await guarantee(api, { examples, precision: Number((wanted / 100).toPrecision(6)) });
  }
  const wanted = h("input", {
    name: "wanted",
    type: "number",
    min: 1,
    max: 99.9,
    step: "any",
    value: 95,
    required: true,
  });
  return card(
    {
      title: "Guarantee",
      hint: "Be right at least so often on traffic like the test set, and leave the other queries to a person.",
    },
    padded(
      form(
        submit,
        h("div.fields.with-button", field("Precision, in %", wanted), submitButton("Guarantee it…", "plain")),
      ),
    ),
  );
}

async function guarantee(api, request) {
  const change = await confirmPreview(api, {
    title: `Guarantee ${percent(request.precision)} precision?`,
    verb: "Guarantee",
    danger: false,
    needsHistory: true,
    rehearse: () => api.post("calibrate", request, { dry_run: true }),
    draw: (plan, { threshold }) => [
      h("div.card", promised(plan.guarantee), padded(coveragePlot(plan))),
      warnings(plan.warnings),
      h(
        "p",
        `Confidence is fitted to the sample, and the threshold is ${plan.threshold.toFixed(3)} `,
        `in place of ${threshold ?? "the model's own"}.`,
      ),
    ],
    apply: (write) => write("POST", "calibrate", request),
  });
  if (change) await announce(`Guaranteed ${percent(request.precision)} precision.`, change);
}

/** Precision starts at a round number just below the curve, since all that matters lies near the top. */
function coveragePlot({ curve, guarantee: { precision: wanted, coverage: answered } }) {
  const points = curve.filter(({ precision }) => precision !== null);
  const lowest = Math.min(wanted, ...points.map(({ precision }) => precision));
  const range = Math.min(100, 20 * Math.floor((100 - 100 * lowest) / 20 + 1));
  const height = (precision) => 1 - (100 * (1 - precision)) / range;
  const axes = {
    description: `Precision by coverage. At ${percent(wanted)} precision, ${percent(answered)} are answered.`,
    xLabels: ["0%", "25%", "50%", "75%", "100%"],
    yLabel: (tick) => `${100 - range * (1 - tick)}%`,
  };
  const lines = [
    line(
      "ideal",
      [0, 1].map((x) => [x, height(wanted)]),
    ),
    line(
      "first",
      points.map(({ precision, coverage }) => [coverage, height(precision)]),
    ),
  ];
  return [
    chart(axes, lines, [h("span.marker", { vars: { x: answered } })]),
    h(
      "p.hint",
      "The sample's precision, by the share answered. To be certain, it stops short of the dashed line.",
    ),
  ];
}

const promised = ({ precision, coverage, queries }) =>
  figures(
    ["Precision", percent(precision), "at least, with 90% certainty"],
    ["Answered", percent(coverage), `of the sample's ${queryCount(queries)}`],
  );

export function guaranteeStatusCard(api, details) {
  const node = h("div");
  function show({ guarantee: given }) {
    const again = linkButton(given ? "Make it again" : "Make one", href("evaluate"), "plain.small");
    if (!given)
      return fill(
        node,
        card({ title: "Guarantee", hint: "This project promises no precision.", actions: again }),
      );
    const stale = `The project has changed since revision ${given.revision}, so nothing is promised now.`;
    const status = given.stale ? badge("Stale", "warn") : badge("In force", "good");
    fill(
      node,
      card(
        { title: "Guarantee", hint: "On traffic that is like the sample.", actions: status },
        promised(given),
        given.stale && padded(notice("warn", stale, again)),
      ),
    );
  }
  show(details);
  return live(node, async () => show(await api.details()));
}
