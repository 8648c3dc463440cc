import { h, said, svg } from "../lib/dom.js";

const FAINTEST = 0.08;
const LINKS_PER_WORD = 3;

/** Two columns of words, joined by lines as heavy as the attention between them. */
export function alignmentPicture({ query_words: left, example_words: right, weights }) {
  const rows = Math.max(left.length, right.length);
  const height = (words, place) => (rows - words.length) / 2 + place + 0.5;
  const links = weights.flatMap((row, from) =>
    row
      .map((weight, to) => ({ from, to, weight }))
      .sort((a, b) => b.weight - a.weight)
      .filter(({ weight }, rank) => rank === 0 || (rank < LINKS_PER_WORD && weight >= FAINTEST)),
  );
  const lines = links.map(({ from, to, weight }) => {
    const [start, end] = [height(left, from), height(right, to)];
    return svg(
      "path",
      { d: `M0 ${start}C.5 ${start} .5 ${end} 1 ${end}`, vars: { weight } },
      svg("title", `${left[from]} → ${right[to]}: ${weight.toFixed(2)}`),
    );
  });

  function single(side, place) {
    for (const [index, link] of links.entries()) {
      lines[index].classList.toggle("dim", side !== null && link[side] !== place);
    }
  }
  const column = (words, side) =>
    h(
      `div.words.${side}`,
      { onpointerleave: () => single(null) },
      words.map((word, place) =>
        h("div", { onpointerenter: () => single(side, place) }, h("span", said(word))),
      ),
    );
  const strongest = links
    .toSorted((a, b) => b.weight - a.weight)
    .slice(0, 8)
    .map(({ from, to }) => `${left[from]} with ${right[to]}`);

  return h(
    "div.alignment",
    { role: "img", "aria-label": `The most closely aligned words: ${strongest.join(", ")}`, vars: { rows } },
    h("p.from", "Query"),
    h("p.to", "Closest example"),
    column(left, "from"),
    svg("svg", { viewBox: `0 0 1 ${rows}`, preserveAspectRatio: "none", "aria-hidden": true }, lines),
    column(right, "to"),
  );
}
