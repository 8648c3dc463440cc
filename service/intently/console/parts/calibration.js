import { h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { line, unitChart } from "./chart.js";
import { card, padded } from "./content.js";

export function calibrationCard({ calibration: { bins }, suggested_scaling: suggested }) {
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
    suggested &&
      h(
        "footer.hint",
        `A guarantee also fits confidence. On this test set the error would then be about ${percent(suggested.error)}.`,
      ),
  );
}
