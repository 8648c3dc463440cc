// What the classifier answered, and which words of the query decided it.

import { h, said } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { badge, card, classLink, listed, neighbours, padded } from "./content.js";

const REASONS = {
  match: ["Match", "good"],
  ambiguous: ["Ambiguous", "warn"],
  out_of_scope: ["Out of scope", "neutral"],
};
const MATCHED_BY = { example: "It is a stored example", pattern: "A pattern of the class matches it" };
const THRESHOLD_OWNERS = {
  request: "that you set under Options",
  class: "of that class",
  project: "of the project",
  model: "of the model",
};

export function verdict(answer) {
  const { label, reason, confidence, metadata, model, ranking, matched_by } = answer;
  const [word, tone] = REASONS[reason];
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
          label === null ? whyNoLabel(answer) : (MATCHED_BY[matched_by] ?? `Answered by ${model}`),
          metadata !== null && h("code", JSON.stringify(metadata)),
        ),
      ),
      ranking.length > 0 &&
        h(
          "div.verdict-confidence",
          h("strong", percent(confidence)),
          h("p.hint", label === null ? ["for ", said(ranking[0].label)] : "confidence"),
        ),
    ),
    !answer.automatic && factsOf(answer),
    answer.negated &&
      h("footer", "It negates ", classLink(answer.negated), ", so it does not get that class."),
    label === null &&
      answer.out_of_scope_examples?.length > 0 &&
      h(
        "footer",
        h("p.hint", "It is closer to these out-of-scope examples:"),
        neighbours(answer.out_of_scope_examples),
      ),
  );
}

function factsOf({ label, in_scope, options, group, group_confidence, span, turn }) {
  const facts = [
    label === null && options.length > 0 && ["Did you mean", listed(options.map(classLink))],
    group !== null && ["Group", [said(group), ` (${percent(group_confidence)})`]],
    ["In scope", percent(in_scope)],
    span === null && ["Decided by", "the subject"],
    turn !== undefined && ["Decided by", `message ${turn + 1}`],
  ];
  return h(
    "footer",
    h(
      "dl.answer-facts",
      facts.filter(Boolean).map(([name, value]) => h("div", h("dt", name), h("dd", value))),
    ),
  );
}

function whyNoLabel({ reason, confidence, threshold, threshold_source, negated, automatic, options }) {
  if (automatic) return "The mail says that a program sent it, so it gets no label.";
  if (negated && reason === "out_of_scope") return "It asks for nothing else.";
  const unsure =
    options.length > 1
      ? "Classes compete. Ask the user which they mean."
      : "One class fits, but not surely enough.";
  const meaning = reason === "ambiguous" ? unsure : "Nothing in this project fits well enough.";
  if (confidence >= threshold) return meaning;
  return `${meaning} A label needs ${percent(threshold)}, the threshold ${THRESHOLD_OWNERS[threshold_source]}.`;
}

/** Null when there is nothing to point out: one request, and all that the user typed decided. */
export function spansCard(text, { span, intents = [], label, negated, text: decoded }) {
  const characters = [...text]; // spans count code points
  const isWhole = ([start, end]) =>
    !characters
      .toSpliced(start, end - start)
      .join("")
      .trim();
  const isSingle = intents.length === 0 || (intents.length === 1 && intents[0].label === label);
  if (isSingle && !decoded && (!span || isWhole(span))) return null;

  const requests = isSingle ? [] : intents;
  const note = (content) => h("span.mark-label", content);
  const marks = isSingle
    ? [{ span, note: label === null && negated ? note(["negates ", said(negated)]) : null }]
    : requests.map((request, place) => ({ span: request.span, note: note(place + 1) }));
  const marked = h(
    "p.marked-text",
    { dir: "auto", tabindex: 0 },
    markedText(
      characters,
      marks.filter((mark) => mark.span),
    ),
  );
  requestAnimationFrame(() => (marked.scrollTop = marked.querySelector("mark")?.offsetTop - 48));
  return card(
    isSingle
      ? span
        ? { title: "What decided", hint: "What is not marked did not count." }
        : { title: "The mail's text", hint: "It did not decide." }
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
