// What the classifier answered, and which words of the query decided it.

import { h, said } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { badge, card, classLink, neighbours, padded } from "./content.js";

const REFUSALS = {
  ambiguous: ["Ambiguous", "warn", "Classes compete. Ask the user which they mean."],
  out_of_scope: ["Out of scope", "neutral", "Nothing in this project fits well enough."],
};
const THRESHOLD_OWNERS = {
  request: "that you set under Options",
  class: "of that class",
  project: "of the project",
  model: "of the model",
};

export function verdict(answer) {
  const { label, reason, confidence, metadata, model, ranking } = answer;
  const [word, tone] = REFUSALS[reason] ?? ["Match", "good"];
  return h(
    "section.card",
    { "aria-label": "Answer" },
    h(
      "div.verdict",
      h(
        "div",
        h("div.verdict-label", h("h2", label === null ? "No label" : classLink(label)), badge(word, tone)),
        h(
          "p.hint",
          label === null ? whyRefused(answer) : `Answered by ${model}`,
          metadata !== null && h("code", JSON.stringify(metadata)),
        ),
      ),
      h(
        "div.verdict-confidence",
        h("strong", percent(confidence)),
        h("p.hint", label === null ? ["for ", said(ranking[0].label)] : "confidence"),
      ),
    ),
    answer.negated &&
      h("footer", "It declines ", classLink(answer.negated), ", so it does not get that class."),
    label === null &&
      answer.out_of_scope_examples?.length > 0 &&
      h(
        "footer",
        h("p.hint", "It is closer to these out-of-scope examples:"),
        neighbours(answer.out_of_scope_examples),
      ),
  );
}

function whyRefused({ reason, confidence, threshold, threshold_source, negated }) {
  const meaning = negated ? "It asks for nothing else." : REFUSALS[reason][2];
  if (negated || confidence >= threshold) return meaning;
  return `${meaning} A label needs ${percent(threshold)}, the threshold ${THRESHOLD_OWNERS[threshold_source]}.`;
}

/** Null when there is nothing to point out: one request, and the whole text decided. */
export function spansCard(text, { span, intents = [], label, negated }) {
  const characters = [...text]; // spans count code points
  const isWhole = ([start, end]) =>
    !characters
      .toSpliced(start, end - start)
      .join("")
      .trim();
  const isSingle = intents.length === 0 || (intents.length === 1 && intents[0].label === label);
  if (isSingle && (!span || isWhole(span))) return null;

  const requests = isSingle ? [] : intents;
  const note = (one) => h("span.mark-label", one);
  const marks = isSingle
    ? [{ span, note: label === null && negated ? note(["declines ", said(negated)]) : null }]
    : requests.map((one, place) => ({ span: one.span, note: note(place + 1) }));
  const marked = h("p.marked-text", { dir: "auto", tabindex: 0 }, markedText(characters, marks));
  requestAnimationFrame(() => (marked.scrollTop = marked.querySelector("mark")?.offsetTop - 48));
  return card(
    isSingle
      ? { title: "What decided", hint: "The rest of the text did not count." }
      : { title: "Requests", hint: "Each class that the text asks for, in its order." },
    padded(
      marked,
      requests.length > 0 &&
        h(
          "ol.requests",
          requests.map((one, place) =>
            h("li", note(place + 1), classLink(one.label), h("span.score", percent(one.confidence))),
          ),
        ),
    ),
  );
}

/** Spans may overlap, as they do in a project whose labels overlap. */
function markedText(characters, marks) {
  const cuts = [...new Set([0, characters.length, ...marks.flatMap(({ span }) => span)])].sort(
    (a, b) => a - b,
  );
  return cuts.slice(1).map((end, place) => {
    const start = cuts[place];
    const words = characters.slice(start, end).join("");
    const covering = marks.filter(({ span }) => span[0] <= start && end <= span[1]);
    const notes = covering.filter(({ span }) => span[1] === end).map(({ note }) => note);
    return covering.length ? [h("mark", words), notes] : words;
  });
}
