import { everyItem } from "../lib/api.js";
import { fill, h, said } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { href } from "../lib/route.js";
import { inPlainWords } from "../lib/wording.js";
import { announce } from "../parts/announce.js";
import { badge, emptyState, notice, pageHeader } from "../parts/content.js";
import { button, field, linkButton, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { diffTable, LISTED, unlistedCount } from "../parts/diff.js";
import { erase } from "../parts/erasure.js";
import { region, serverList } from "../parts/lists.js";
import { confirmPreview } from "../parts/preview.js";
import { settingButton } from "../parts/setting-button.js";

export const title = "History";

// Those that a summary of counts does not give away.
const ACTIONS = {
  import_file: "Import",
  review_queries: "Labelling",
  calibrate: "Guarantee",
  promote: "Copy",
};

export async function draw({ api, details, params }) {
  const header = pageHeader(
    title,
    "Who changed what. Going back is a change like any other, and can be undone too.",
    button("Erase…", () => erase(api), { look: "quiet.danger" }),
    button("Copy from a project…", () => promote(api)),
  );
  if (!details.history_days) {
    const advice =
      "With history on, each change can be seen and undone, and deleted texts are kept meanwhile.";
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
  return [
    header,
    params.class && notice("neutral", ["Only changes to ", said(params.class), "."], showAll),
    list,
  ];
}

function entryCard(api, { revision, at, author, action, summary }) {
  const changes = h("div");
  function toggle() {
    const isOpen = opener.ariaExpanded === "true";
    opener.ariaExpanded = String(!isOpen);
    fill(
      changes,
      !isOpen && region(async () => diffTable(await api.get(`history/${revision}`, { limit: LISTED }))),
    );
  }
  const tool = (label, action, more) =>
    button(label, action, { look: "plain.small", "aria-label": `${label}: revision ${revision}`, ...more });
  const opener = tool("Changes", toggle, { "aria-expanded": false, "data-repeats": true });
  const undo = () =>
    applyDiff(api, "revert", { undo: revision }, [
      `Undo revision ${revision}?`,
      "Undo it",
      `Took back revision ${revision}.`,
    ]);
  const revert = () =>
    applyDiff(api, "revert", { to: revision }, [
      `Go back to revision ${revision}?`,
      "Go back",
      `Went back to revision ${revision}.`,
    ]);
  return h(
    "article.card",
    h(
      "header",
      h(
        "div",
        h("h2", ACTIONS[action] && [badge(ACTIONS[action], "accent"), " "], inPlainWords(summary)),
        h("p.hint", `Revision ${revision} · ${moment(at)}`, author && [" · ", said(author)]),
      ),
      h("div.actions", opener, tool("Undo", undo), tool("Go back to here", revert)),
    ),
    changes,
  );
}

async function applyDiff(api, path, body, [question, verb, done]) {
  const change = await confirmPreview(api, {
    title: question,
    verb,
    needsHistory: true,
    rehearse: () => api.post(path, body, { limit: LISTED, dry_run: true }),
    isPartial: (diff) => unlistedCount(diff) > 0,
    draw: (diff) => h("div.card", diffTable(diff)),
    apply: (write, diff) =>
      write("POST", path, { ...body, revision: diff.from_revision }, { query: { limit: 0 } }),
  });
  if (change) await announce(done, change);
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
  if (!chosen) return;
  await applyDiff(api, "promote", { from: chosen }, [
    `Make ${api.project} what ${chosen} is?`,
    "Copy",
    `Copied ${chosen}.`,
  ]);
}
