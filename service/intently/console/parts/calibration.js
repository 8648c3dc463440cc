import { projectPath } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { line, unitChart } from "./chart.js";
import { card, padded } from "./content.js";
import { button } from "./controls.js";
import { announce } from "./toast.js";

export function calibrationCard(api, { calibration: { bins }, suggested_scaling: suggested }) {
  const dots = bins.map((bin) =>
    h("span.dot", {
      vars: {
        x: bin.confidence,
        y: bin.accuracy,
        size: Math.sqrt(bin.count / Math.max(...bins.map((b) => b.count))),
      },
      title: `${count(bin.count, "example")}: ${percent(bin.confidence)} confident, ${percent(bin.accuracy)} right`,
    }),
  );
  const description = `Accuracy by confidence. ${dots.map((dot) => dot.title).join(". ")}`;
  return card(
    { title: "Calibration", hint: "On the diagonal, confidence means what it says." },
    padded(
      unitChart(
        description,
        line("ideal", [
          [0, 0],
          [1, 1],
        ]),
        dots,
      ),
      h("p.hint", "How often the first class is right, by its confidence. A larger dot holds more examples."),
    ),
    h(
      "footer.actions.end",
      suggested
        ? [
            h("span.hint", `Fitted to this test set, the error would be ${percent(suggested.error)}.`),
            button("Fit confidence", () => fitConfidence(api, suggested), { look: "plain.small" }),
          ]
        : h("span.hint", "To fit confidence to your traffic, evaluate on 100 real queries or more."),
    ),
  );
}

async function fitConfidence(api, suggested) {
  const set = (write, { confidence_slope, confidence_intercept }) =>
    write("PATCH", projectPath(api.project), { confidence_slope, confidence_intercept });
  let before;
  const change = await commit(api, (write, current) => {
    before = current;
    return set(write, suggested);
  });
  await announce("Confidence is fitted. Evaluate again before you choose a threshold.", change, {
    inverse: (write) => set(write, before),
  });
}
