import { h, said } from "../lib/dom.js";
import { classCount, cleaned, numberOrNull, percent } from "../lib/format.js";
import { keepInAddress } from "../lib/route.js";
import { alignmentPicture } from "../parts/alignment.js";
import { badge, card, classLink, className, emptyState, meter, neighbours } from "../parts/content.js";
import { noClassesYet, padded, pageHeader, warnings } from "../parts/content.js";
import { button, disclosure, field, form, input, RETRIEVERS, select } from "../parts/controls.js";
import { submitButton, thresholdInput, valuesOf } from "../parts/controls.js";
import { announce, dropNewClass, storeExample } from "../parts/examples.js";
import { region } from "../parts/lists.js";
import { pickClass } from "../parts/picker.js";
import { toast } from "../parts/toast.js";

export const title = "Try a query";

const RANKED = 5;
const REFUSALS = {
  ambiguous: ["Ambiguous", "warn", "Classes compete, and none reaches the threshold. Ask the user."],
  out_of_scope: ["Out of scope", "neutral", "Nothing in this project fits well enough."],
};

export async function draw({ api, details, params }) {
  const header = pageHeader(title, "See the answer, why it won, and correct it.");
  if (!details.class_count) return [header, h("div.card", noClassesYet())];

  const spoken = h("p.unseen", { role: "status" });
  const box = form(
    (values) => {
      keepInAddress({ text: values.text });
      asked = values;
      results.reload();
    },
    h(
      "div.query-box",
      input("text", {
        value: params.text,
        required: true,
        placeholder: "Type what a user might say",
        "aria-label": "Query",
        "data-first": true,
        "data-slash": true,
      }),
      submitButton("Classify"),
    ),
    disclosure(
      "Options",
      h(
        "div.fields",
        field("Threshold", thresholdInput(null, "The project's")),
        field("Retriever", select("retriever", [["", "The project's"], ...RETRIEVERS])),
      ),
    ),
  );

  let asked = { ...valuesOf(box), text: params.text }; // the field would drop a stored text's line breaks
  const results = region(async () => {
    const { text, threshold, retriever } = asked;
    if (!text) {
      const advice = `It is matched against this project's ${classCount(details.class_count)}.`;
      return h("div.card", emptyState("query", "Type a query and press Enter", advice));
    }
    const options = { threshold: numberOrNull(threshold), retriever: retriever || null };
    const answer = await api.post("classify", { text, ...options, explain: true, top_k: RANKED });
    if (!answer.ranking.length) return h("div.card", noClassesYet());
    spoken.textContent = `${answer.label ?? "No label"}, ${percent(answer.confidence)}`;
    return explanation(api, answer, (target) => correct(api, cleaned(text), answer, target, results.reload));
  });
  return [header, box, spoken, results];
}

function explanation(api, answer, teach) {
  const other = async () => {
    const target = await pickClass(api, "Choose the right class");
    if (target) await teach(target);
  };
  const { alignment, concepts } = answer;
  return [
    warnings(answer.warnings),
    answer.truncated && warnings(["The text is long, so the model read only its start."]),
    verdict(answer),
    h(
      "div.columns.wide-first.even",
      card(
        { title: "Ranking", hint: "Pick the right class to store the query as its example." },
        h(
          "ol.ranking",
          answer.ranking.map((entry, place) => rankedClass(entry, place === 0, teach)),
        ),
        h(
          "footer.actions",
          h("span.hint", "None of these?"),
          button("Another class…", other, { look: "plain.small" }),
          button("Out of scope", () => teach({ label: null }), { look: "plain.small" }),
        ),
      ),
      card(
        { title: "Word alignment", hint: "The heavier the line, the more the matcher attends." },
        padded(
          alignment?.query_words.length && alignment.example_words.length
            ? alignmentPicture(alignment)
            : h("p.hint", "There are no words to align. Give the first class an example."),
          concepts?.length > 0 && h("p.hint", "Concepts: ", said(concepts.join(", "))),
        ),
      ),
    ),
  ];
}

function verdict({ label, reason, confidence, metadata, model, ranking }) {
  const [word, tone, meaning] = REFUSALS[reason] ?? ["Match", "good"];
  return h(
    "section.card.verdict",
    { "aria-label": "Answer" },
    h(
      "div",
      h("div.verdict-label", h("h2", label === null ? "No label" : classLink(label)), badge(word, tone)),
      h(
        "p.hint",
        meaning ?? `Answered by ${model}`,
        metadata !== null && h("code", JSON.stringify(metadata)),
      ),
    ),
    h(
      "div.verdict-confidence",
      h("strong", percent(confidence)),
      h("p.hint", label === null ? ["for ", said(ranking[0].label)] : "confidence"),
    ),
  );
}

function rankedClass({ label, confidence, examples, stages }, isFirst, teach) {
  const scores = Object.entries(stages).map(([stage, score]) => `${stage} ${score.toFixed(2)}`);
  return h(
    "li",
    h(
      "details",
      { open: isFirst },
      h(
        "summary",
        h("span.ranked-name", className(label)),
        meter(confidence),
        h("span.share", percent(confidence)),
      ),
      examples.length ? neighbours(examples) : h("p.hint", "It has no examples, so its name stands for it."),
      h("p.hint.stages", `Scores: ${scores.join(" · ")}`),
    ),
    button("This one", () => teach({ label }), { look: "plain.small", "aria-label": `This one: ${label}` }),
  );
}

/** Stores the text under one label, and takes it from any other, or the two would compete. */
async function correct(api, text, answer, { label, isNew }, onChange) {
  const start = [...text].slice(0, 200).join("");
  const refused = await api.get("examples", { out_of_scope: true, q: start, limit: 1000 });
  const ranked = answer.ranking.flatMap((entry) =>
    entry.examples.map((one) => ({ ...one, label: entry.label })),
  );
  const copies = [...ranked, ...refused.items].filter((example) => example.text === text);
  const strays = copies.filter((copy) => copy.label !== label);
  const wasStored = copies.length > strays.length;
  if (wasStored && !strays.length) return toast(["It is already stored under ", className(label), "."]);

  if (isNew) await api.post("classes", { name: label });
  const { id } = await storeExample(api, { label, text });
  for (const stray of strays) await api.delete(`examples/${stray.id}`);

  async function undo() {
    for (const stray of strays) await storeExample(api, stray);
    if (!wasStored) await api.delete(`examples/${id}`);
    if (isNew) await dropNewClass(api, label);
  }
  return announce([strays.length ? "Moved to " : "Stored under ", className(label), "."], undo, onChange);
}
