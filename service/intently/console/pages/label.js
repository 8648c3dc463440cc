import { h, said } from "../lib/dom.js";
import { excerpt, number, percent, queryCount } from "../lib/format.js";
import { href } from "../lib/route.js";
import { badge, card, className, emptyState, meter, padded, pageHeader } from "../parts/content.js";
import { button, linkButton } from "../parts/controls.js";
import { region } from "../parts/lists.js";
import { pickClass } from "../parts/picker.js";
import { labelQueries } from "../parts/queries.js";

export const title = "Label";

const FETCHED = 20; // then they are chosen again, with what the labels have taught
const SHOWN_CHARACTERS = 3000;

export async function draw({ api }) {
  const skipped = new Set();
  let [queue, total] = [[], 0];
  async function fetchMore() {
    const page = await api.get("review/next", { limit: Math.min(1000, FETCHED + skipped.size) });
    [queue, total] = [page.items.filter(({ id }) => !skipped.has(id)), page.total];
  }
  const current = region(async () => {
    if (!queue.length) await fetchMore();
    const [query] = queue;
    if (!query) return h("div.card", nothingLeft(skipped.size));
    const leave = () => (queue = queue.filter((other) => other !== query));
    async function store(target) {
      try {
        await labelQueries(api, { ids: [query.id] }, target, () => (leave(), total--));
      } catch (error) {
        if (error.code === "query_not_found") leave();
        await current.reload();
        throw error;
      }
    }
    function skip() {
      skipped.add(query.id);
      leave();
      return current.reload();
    }
    return queryCard(api, query, total, store, skip);
  });
  return [pageHeader(title, "The queries that would teach the project most come first. One key labels each."), current];
}

function queryCard(api, { text, count, ranking, feedback }, total, store, skip) {
  const choice = (key, content, action) =>
    button([h("kbd", { "aria-hidden": true }, key), content], action, { "aria-keyshortcuts": key });
  const labels = new Map(ranking.map(({ label, confidence }) => [label, confidence]));
  if (feedback?.label && !labels.has(feedback.label)) labels.set(feedback.label, null);
  const ranked = [...labels].map(([label, confidence], place) =>
    choice(
      String(place + 1),
      [
        h("span.ranked-name", className(label)),
        confidence !== null && [meter(confidence), h("span.share", percent(confidence, 0))],
      ],
      () => store({ label }),
    ),
  );
  async function other() {
    const target = await pickClass(api, "Label the query");
    if (target) await store(target);
  }
  return card(
    {
      title: "What does this ask for?",
      hint: `${queryCount(total)} waiting`,
      actions: [
        count > 1 && badge(`Asked ${number(count)} times`),
        feedback && badge(["Feedback: ", className(feedback.label)], "accent"),
      ],
    },
    padded(
      h("p.marked-text.to-label", { role: "status", tabindex: 0 }, said(excerpt(text, SHOWN_CHARACTERS))),
      h("div.labels", ranked),
    ),
    h(
      "footer.actions",
      choice("C", "Another class…", other),
      choice("O", "Out of scope", () => store({ label: null })),
      choice("S", "Skip", skip),
    ),
  );
}

const nothingLeft = (skipped) =>
  emptyState(
    "check",
    "Nothing to label",
    skipped ? "The queries that you skipped come back when you reload." : "Upload messages, or turn the query log on.",
    linkButton("Upload messages", href("queries"), "primary"),
  );
