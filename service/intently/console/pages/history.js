import { everyItem } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { fill, h, refresh, said } from "../lib/dom.js";
import { count, exampleCount, excerpt, moment, number, queryCount } from "../lib/format.js";
import { outdated } from "../lib/problems.js";
import { href } from "../lib/route.js";
import { emptyState, listed, notice, pageHeader, table } from "../parts/content.js";
import { button, field, input, linkButton, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { diffTable, LISTED } from "../parts/diff.js";
import { localList, region, serverList } from "../parts/lists.js";
import { settingButton } from "../parts/setting-button.js";
import { announce, toast } from "../parts/toast.js";

export const title = "History";

export async function draw({ api, details, params }) {
  const header = pageHeader(
    title,
    "Who changed what. Going back is a change like any other, and can be undone too.",
    button("Erase…", () => erase(api), { look: "quiet.danger" }),
    button("Copy from a project…", () => promote(api)),
  );
  if (!details.history_days) {
    const advice = "With history on, each change can be seen and undone, and deleted texts are kept meanwhile.";
    const turnOn = settingButton(api, "Keep 90 days of history", { history_days: 90 });
    return [header, h("div.card", emptyState("history", "This project keeps no history", advice, turnOn))];
  }
  const list = serverList({
    size: 20,
    load: ({ limit, offset }) => api.get("history", { class: params.class, limit, offset }),
    draw: ({ items }) =>
      h(
        "div.stack",
        items.map((entry) => entryCard(api, entry)),
      ),
    empty: () => h("div.card", emptyState("history", "No changes yet", "Each change will be listed here.")),
  });
  const showAll = linkButton("Show all", href("history"), "plain.small");
  return [header, params.class && notice("neutral", ["Only changes to ", said(params.class), "."], showAll), list];
}

function entryCard(api, { revision, at, author, summary }) {
  const changes = h("div");
  function toggle() {
    const isOpen = opener.ariaExpanded === "true";
    opener.ariaExpanded = String(!isOpen);
    fill(changes, !isOpen && region(async () => diffTable(await api.get(`history/${revision}`, { limit: LISTED }))));
  }
  const tool = (label, action, more) =>
    button(label, action, { look: "plain.small", "aria-label": `${label}: revision ${revision}`, ...more });
  const opener = tool("Changes", toggle, { "aria-expanded": false, "data-repeats": true });
  const undo = () => confirmed(api, "revert", { undo: revision }, `Undo revision ${revision}?`, "Undo it");
  const revert = () => confirmed(api, "revert", { to: revision }, `Go back to revision ${revision}?`, "Go back");
  return h(
    "article.card",
    h(
      "header",
      h("div", h("h2", summary), h("p.hint", `Revision ${revision} · ${moment(at)}`, author && [" · ", said(author)])),
      h("div.actions", opener, tool("Undo", undo), tool("Go back to here", revert)),
    ),
    changes,
  );
}

/** Shows what would change, and then changes that and no more. */
async function confirmed(api, path, body, question, verb) {
  const query = { limit: LISTED };
  const rehearse = () => api.post(path, body, { ...query, dry_run: true });
  const comparable = (diff) => JSON.stringify({ ...diff, revision: null, from_revision: null });
  let seen = await rehearse();
  const preview = h("div.card", diffTable(seen));
  const submit = () =>
    commit(api, async (write) => {
      const before = seen;
      if (write.revision !== seen.revision) seen = await rehearse();
      if (comparable(seen) !== comparable(before)) {
        fill(preview, diffTable(seen));
        throw outdated("Someone has changed the project meanwhile. This is what would change now.");
      }
      return write("POST", path, { ...body, revision: seen.from_revision }, { query });
    });
  const change = await ask({ title: question, verb, danger: true, submit }, preview);
  if (change) await announce(`Done. The project is at revision ${change.revision}.`, change);
}

async function promote(api) {
  const others = (await everyItem("projects")).map(({ name }) => name).filter((name) => name !== api.project);
  if (!others.length) throw new Error("This key opens no other project.");
  const chosen = await ask(
    { title: "Copy from a project", verb: "Preview", submit: ({ from }) => from },
    field(
      "Project",
      select(
        "from",
        others.map((name) => [name, name]),
      ),
      "This project gets exactly its classes, examples, thresholds and model.",
    ),
  );
  if (chosen) await confirmed(api, "promote", { from: chosen }, `Make ${api.project} what ${chosen} is?`, "Copy");
}

async function erase(api) {
  const rehearse = async (body) => ({ body, found: await api.post("erase", body, { dry_run: true, limit: LISTED }) });
  const chosen = await ask(
    { title: "Erase a text", verb: "Preview", submit: rehearse },
    field("Text", input("containing", { required: true }), "Such as a person's name or address, in any case."),
    field(
      "Find it",
      select("match", [
        ["words", "As whole words"],
        ["substring", "Inside longer words too"],
      ]),
    ),
  );
  if (!chosen) return;
  let { found } = chosen;
  const preview = h("div.stack", erasurePreview(found));
  async function submit() {
    try {
      return await api.post("erase", { ...chosen.body, preview: found.preview });
    } catch (error) {
      if (error.code !== "preview_outdated") throw error;
      ({ found } = await rehearse(chosen.body));
      fill(preview, erasurePreview(found));
      throw outdated("Nothing was erased, since what holds the text has changed. This is what would go now.");
    }
  }
  const done = await ask({ title: "Erase for good?", verb: "Erase", danger: true, submit }, preview);
  if (!done) return;
  toast(`Erased ${exampleCount(done.examples)} and ${queryCount(done.queries)}.`);
  await refresh();
}

const MATCH_KINDS = {
  example: "Example, removed",
  query: "Query, removed",
  history: "History, cleared",
  description: "Description, masked",
  metadata: "Metadata, masked",
  label: "Label, masked",
  author: "Author, masked",
};
const MATCH_COLUMNS = [
  ["Where", ({ kind }) => MATCH_KINDS[kind], "label"],
  ["Text", ({ text }) => said(excerpt(text, 300)), "main"],
];

function erasurePreview({ examples, queries, history, matches, matches_total, models, warnings }) {
  const unlisted = matches_total - matches.length;
  const page = (rows) => table(MATCH_COLUMNS, rows, "stacking");
  return [
    h(
      "p",
      `It is in ${exampleCount(examples)}, ${queryCount(queries)} and `,
      `${count(history, "entry", "entries")} of the history. No undo can bring them back.`,
    ),
    matches.length > 0 && h("div.card", localList(matches, 8, page, "texts")),
    unlisted > 0 && h("p.hint", `And ${number(unlisted)} more, which are not listed.`),
    models.length > 0 && notice("warn", ["These models may have been trained on it: ", listed(models)]),
    warnings.map((warning) => notice("warn", warning)),
  ];
}
