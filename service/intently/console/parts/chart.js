import { h, svg } from "../lib/dom.js";

const TICKS = [0, 0.25, 0.5, 0.75, 1];

/**
 * Both axes run from 0 to 1, whatever their labels say. Only the lines are SVG, so that labels keep their size
 * at any width.
 */
export const unitChart = (description, lines, ...overlays) => chart({ description }, lines, overlays);

export function chart(
  { description, xLabels = TICKS.map(String), yLabel = (tick) => `${100 * tick}%` },
  lines,
  overlays = [],
) {
  return h(
    "div.chart",
    { role: "img", "aria-label": description },
    h(
      "div.y-axis",
      TICKS.toReversed().map((tick) => h("span", yLabel(tick))),
    ),
    h(
      "div.plot",
      svg(
        "svg",
        { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": true },
        TICKS.map((tick) =>
          line("grid", [
            [0, tick],
            [1, tick],
          ]),
        ),
        lines,
      ),
      overlays,
    ),
    h(
      "div.x-axis",
      xLabels.map((label) => h("span", label)),
    ),
  );
}

export const line = (look, points) =>
  svg(`polyline.${look}`, { points: points.map(([x, y]) => `${x},${1 - y}`).join(" ") });
