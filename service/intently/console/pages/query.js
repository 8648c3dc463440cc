import { commit } from "../lib/changes.js";
import { h, said } from "../lib/dom.js";
import { classCount, cleaned, numberOrNull, percent } from "../lib/format.js";
import { keepInAddress } from "../lib/route.js";
import { alignmentPicture } from "../parts/alignment.js";
import { spansCard, verdict } from "../parts/answer.js";
import { card, className, emptyState, meter, neighbours } from "../parts/content.js";
import { noClassesYet, padded, pageHeader, warnings } from "../parts/content.js";
import { button, disclosure, field, form, RETRIEVERS, select } from "../parts/controls.js";
import { submitButton, textarea, thresholdInput, valuesOf } from "../parts/controls.js";
import { copiesOf, dropIfEmpty, restore } from "../parts/examples.js";
import { region } from "../parts/lists.js";
import { pickClass } from "../parts/picker.js";
import { announce } from "../parts/toast.js";

export const title = "Try a query";

const RANKED = 5;

export async function draw({ api, details, params }) {
  const header = pageHeader(title, "See the answer, why it won, and correct it.");
  if (!details.class_count) return [header, h("div.card", noClassesYet())];

  const spoken = h("p.unseen", { role: "status" });
  const box = queryForm(params, (values) => {
    keepInAddress((asked = values));
    results.reload();
  });
  let asked = { ...valuesOf(box), text: params.text }; // the field would change a stored text's line breaks
  const results = region(async () => {
    const { text, threshold, retriever } = asked;
    if (!text) {
      const advice = `It is matched against this project's ${classCount(details.class_count)}. A whole e-mail will do.`;
      return h("div.card", emptyState("query", "Type a query and press Enter", advice));
    }
    const options = { threshold: numberOrNull(threshold), retriever: retriever || null };
    const answer = await api.post("classify", {
      text,
      ...options,
      explain: true,
      multi: true,
      top_k: RANKED,
    });
    if (!answer.ranking.length) return h("div.card", noClassesYet());
    spoken.textContent = `${answer.label ?? "No label"}, ${percent(answer.confidence)}`;
    return explanation(api, text, answer);
  });
  return [header, box, spoken, results];
}

/** The options are in the address with the text, so that they outlive a reload and Back. */
function queryForm({ text, threshold, retriever = "" }, onAsk) {
  const options = disclosure(
    "Options",
    h(
      "div.fields",
      field("Threshold", thresholdInput(threshold, "The project's")),
      field("Retriever", select("retriever", [["", "The project's"], ...RETRIEVERS], { value: retriever })),
    ),
  );
  options.open = Boolean(threshold || retriever);
  options.addEventListener("change", () => words.value && node.requestSubmit());
  const words = textarea("text", {
    value: text,
    rows: 1,
    required: true,
    placeholder: "Type or paste a message",
    "aria-label": "Query",
    "data-first": true,
    "data-slash": true,
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      node.requestSubmit();
    },
  });
  const node = form(onAsk, h("div.query-box", words, submitButton("Classify")), options);
  return node;
}

function explanation(api, text, answer) {
  const teach = (target) => correct(api, cleaned(text), target);
  const other = async () => {
    const target = await pickClass(api, "Choose the right class");
    if (target) await teach(target);
  };
  const { alignment, concepts } = answer;
  return [
    warnings(answer.warnings),
    answer.truncated && warnings(["The text is long, and a part that might have mattered was not read."]),
    verdict(answer),
    spansCard(text, answer),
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

/** Stores the text under one label. Unless labels may overlap, it leaves any other, or the two would compete. */
async function correct(api, text, { label, isNew = false }) {
  let strays, wasStored;
  const change = await commit(api, async (write, { multi_label }) => {
    const copies = await copiesOf(api, text);
    wasStored = copies.some((copy) => copy.label === label);
    const move = !multi_label || label === null || copies.some((copy) => copy.label === null);
    strays = move ? copies.filter((copy) => copy.label !== label) : [];
    if (wasStored && !strays.length) return null;
    return write("POST", "examples", { label, texts: [text], create_class: isNew, move });
  });
  if (!change.result) return announce(["It is already stored under ", className(label), "."], change);

  async function inverse(write) {
    for (const stray of strays) await restore(write, stray);
    if (!wasStored) await write("DELETE", `examples/${change.result.ids[0]}`);
    if (isNew) await dropIfEmpty(api, write, label);
  }
  return announce([strays.length ? "Moved to " : "Stored under ", className(label), "."], change, {
    inverse,
  });
}
