import { fill, h, live, said } from "../lib/dom.js";
import { excerpt, number, percent, queryCount } from "../lib/format.js";
import { href } from "../lib/route.js";
import {
  badge,
  card,
  className,
  emptyState,
  errorNotice,
  meter,
  padded,
  pageHeader,
} from "../parts/content.js";
import { button, linkButton } from "../parts/controls.js";
import { pickClass } from "../parts/picker.js";
import { labelQueries } from "../parts/queries.js";
import { showError } from "../parts/toast.js";

export const title = "Label";

const FETCHED = 20;
const SHOWN_CHARACTERS = 3000;

/**
 * A key shows the next query at once, and its label is stored behind it. The queries that follow are chosen
 * again after each change, but the one on show keeps its choices: a key must not change its meaning.
 */
export async function draw({ api }) {
  const [place, waiting] = [h("div"), h("span")];
  const [skipped, labelled, saving] = [new Set(), new Set(), new Set()];
  let [shown, queue, fetching, isOutdated] = [null, [], null, false];

  /** One request at a time, and the last of them begins after the last change. */
  function fetchAgain() {
    isOutdated = true;
    fetching ??= fetchUntilCurrent().finally(() => (fetching = null));
    return fetching;
  }

  async function fetchUntilCurrent() {
    while (isOutdated) {
      isOutdated = false;
      const { items, total } = await api.get("review/next", {
        limit: Math.min(1000, FETCHED + skipped.size),
      });
      if (isOutdated && queue.length) continue;
      queue = items;
      waiting.textContent = `${queryCount(Math.max(0, total - saving.size))} waiting`;
    }
  }

  const next = () => queue.find(({ id }) => !skipped.has(id) && !labelled.has(id));

  function show(query) {
    shown = query;
    place.ariaBusy = null;
    fill(
      place,
      query
        ? queryCard(api, query, waiting, (target) => store(query, target), skip)
        : h("div.card", nothingLeft(skipped.size)),
    );
  }

  async function showFresh(preferredId = null) {
    [shown, place.ariaBusy] = [null, "true"];
    fill(place);
    try {
      await fetchAgain();
      show(queue.find(({ id }) => id === preferredId) ?? next());
    } catch (error) {
      place.ariaBusy = null;
      fill(place, errorNotice(error, button("Try again", showFresh, { look: "plain.small" })));
    }
  }

  const advance = () => (next() ? show(next()) : showFresh());

  function skip() {
    skipped.add(shown.id);
    advance();
  }

  function store({ id }, target) {
    labelled.add(id);
    saving.add(id);
    // The queue's choices lack a new class.
    if (target.isNew) fill(place);
    else advance();
    function comeBack() {
      labelled.delete(id);
      showFresh(id);
    }
    function onChange({ isUndone }) {
      saving.delete(id);
      if (isUndone) comeBack();
      else if (target.isNew) showFresh();
    }
    labelQueries(api, { ids: [id] }, target, onChange).catch((error) => {
      saving.delete(id);
      showError(error);
      comeBack();
    });
  }

  await showFresh();
  live(place, async () => {
    await fetchAgain();
    if (shown === undefined && next()) show(next());
  });
  return [
    pageHeader(title, "The queries that would teach the project most come first. One key labels each."),
    place,
  ];
}

function queryCard(api, { text, count, ranking, feedback }, waiting, store, skip) {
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
      hint: waiting,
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
    skipped
      ? "The queries that you skipped come back when you reload."
      : "Upload messages, or turn the query log on.",
    linkButton("Upload messages", href("queries"), "primary"),
  );
