import { commit } from "../lib/changes.js";
import { h, said } from "../lib/dom.js";
import { classCount, cleaned, percent } from "../lib/format.js";
import { alignmentPicture } from "../parts/alignment.js";
import { announce } from "../parts/announce.js";
import { spansCard, verdict } from "../parts/answer.js";
import {
  card,
  className,
  emptyState,
  meter,
  neighbours,
  noClassesYet,
  padded,
  pageHeader,
  warnings,
} from "../parts/content.js";
import { button } from "../parts/controls.js";
import { copiesOf, dropIfEmpty, quoted, restore, sharedTextsWarning } from "../parts/examples.js";
import { region } from "../parts/lists.js";
import { pickClass } from "../parts/picker.js";
import { queryForm } from "../parts/query-form.js";
import { closeToast } from "../parts/toast.js";

export const title = "Try a query";

const RANKED = 5;
const STAGE_NAMES = { prior: "ridge" };

export async function draw({ api, details, params }) {
  const header = pageHeader(title, "See the answer, why it won, and correct it.");
  if (!details.class_count) return [header, h("div.card", noClassesYet())];

  const spoken = h("p.unseen", { role: "status" });
  const box = queryForm(params, api.signal, ask);
  let [asked, answered] = [box.current(), null];

  function ask() {
    closeToast(); // its undo is for another text
    asked = box.current();
    return results.reload();
  }

  /** Stores what the form holds, even if it was changed since the answer. */
  async function teach(target) {
    if (box.isEdited) await ask();
    const text = answered && cleaned(decisiveText(asked.query, answered));
    if (!text) throw new Error("There is no text to store.");
    return correct(api, text, target);
  }

  const results = region(async () => {
    const question = asked;
    answered = null;
    if (!question.query) {
      const advice = `It is matched against this project's ${classCount(details.class_count)}. A whole e-mail will do.`;
      return h("div.card", emptyState("query", "Type a query and press Enter", advice));
    }
    const answer = await classify(api, question);
    if (question !== asked) return null;
    answered = answer;
    if (answer.reason === "no_classes") return h("div.card", noClassesYet());
    spoken.textContent = `${answer.label ?? "No label"}, ${percent(answer.confidence)}`;
    return explanation(api, decisiveText(question.query, answer), answer, teach);
  });
  return [header, box, spoken, results];
}

function classify(api, { query, options }) {
  const all = { ...options, explain: true, multi: true, top_k: RANKED };
  return query instanceof Blob
    ? api.post("classify", query, all)
    : api.post("classify", { ...query, ...all });
}

/** The text in which the answer's spans count, or the subject where that decided. */
function decisiveText(query, { text, turn, span }) {
  if (query instanceof Blob) return text ?? "";
  if (query.messages) return query.messages[turn]?.content ?? "";
  return span === null && query.subject ? query.subject : query.text;
}

function explanation(api, text, answer, teach) {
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
    answer.ranking.length > 0 &&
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

function rankedClass({ label, confidence, examples = [], stages = {} }, isFirst, teach) {
  const scores = Object.entries(stages).map(
    ([stage, score]) => `${STAGE_NAMES[stage] ?? stage} ${score.toFixed(2)}`,
  );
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
      scores.length > 0 && h("p.hint.stages", `Scores: ${scores.join(" · ")}`),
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
  if (!change.result)
    return announce(["It is already stored under ", className(label), "."], change, { inverse: false });

  async function inverse(write) {
    for (const stray of strays) await restore(write, stray);
    if (!wasStored) await write("DELETE", `examples/${change.result.ids[0]}`);
    if (isNew) await dropIfEmpty(api, write, label);
  }
  const warning = sharedTextsWarning(change.result.elsewhere, change.details);
  const message = [
    strays.length ? "Moved to " : "Stored under ",
    className(label),
    ": ",
    quoted(text),
    warning,
  ];
  return announce(message, change, { tone: warning ? "warn" : "good", inverse });
}
