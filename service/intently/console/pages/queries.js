import { commit } from "../lib/changes.js";
import { fill, h, live, refresh, reveal, said } from "../lib/dom.js";
import { count, number, numberOrNull, queryCount } from "../lib/format.js";
import { announce } from "../parts/announce.js";
import {
  badge,
  card,
  emptyState,
  errorNotice,
  notice,
  padded,
  pageHeader,
  progressBar,
} from "../parts/content.js";
import { button, field, form, submitButton, valuesOf } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { skippedCard } from "../parts/import-preview.js";
import { localList } from "../parts/lists.js";
import { groupCard, newMarks, trendBadge } from "../parts/query-group.js";
import { contentOf, dropZone, readingOptions, upload } from "../parts/upload.js";

export const title = "Find intents";

const GROUPS_SHOWN = 10;
const MOST_LABELLED = 10_000; // in one request

export async function draw({ api, params }) {
  const { limits } = await api.get("info");
  const [outcome, groups, stored] = [
    h("div.stack", { "aria-live": "polite" }),
    h("div.stack"),
    h("span.hint"),
  ];
  async function recount() {
    const { total } = await api.get("queries", { limit: 0 });
    stored.textContent = `${queryCount(total)} stored`;
  }
  await recount();

  const marks = newMarks();
  let latest = 0;
  async function find() {
    const turn = ++latest;
    fill(groups, h("div.card", padded(h("p", "Grouping…"), progressBar("Grouping"))));
    const body = { groups: numberOrNull(wanted.value), limit: MOST_LABELLED };
    const content = await api
      .send("POST", "discover", { body, signal: api.signal })
      .then(async (response) => groupList(api, (await response.json()).groups, marks, find))
      .catch(errorNotice);
    if (turn === latest) fill(groups, content);
  }
  const findIfShown = () => groups.hasChildNodes() && find();
  const wanted = h("input", {
    name: "wanted",
    type: "number",
    min: 1,
    max: 2000,
    placeholder: "As fits best",
  });
  const finder = form(
    find,
    h("div.fields.with-button", field("Number of groups", wanted), submitButton("Find intents")),
  );
  if (params.run) find();
  return [
    pageHeader(
      title,
      "Bring messages that have no labels, and make classes of the groups that they fall into.",
    ),
    card({ title: "Upload messages" }, uploader(api, limits, outcome, findIfShown)),
    outcome,
    card(
      {
        title: "Groups",
        hint: "Of uploaded and logged queries. Only those that you select are stored in a class.",
        actions: [
          live(stored, recount),
          button("Delete all…", () => deleteAll(api, groups), { look: "quiet.small.danger" }),
        ],
      },
      padded(finder),
    ),
    groups,
  ];
}

function uploader(api, limits, outcome, onStored) {
  let file = null;
  async function send() {
    if (!file) return;
    controls.inert = true;
    try {
      await api.details(); // an upload would make a deleted project again
      const report = await upload(api, "queries", await contentOf(file, limits), valuesOf(options), outcome);
      fill(outcome, report ? uploaded(report) : notice("neutral", "The upload was cancelled."));
      file = null;
      zone.name(null);
      reading.reset();
      reveal(outcome.firstChild);
      if (report) onStored();
      await refresh();
    } catch (error) {
      fill(outcome, reading.notice(error));
    }
    controls.inert = false;
  }
  function take(chosen) {
    if (file) reading.reset(); // they were for the last file
    file = chosen;
    send();
  }
  const hint = "A message on each line, a spreadsheet's column, or JSON.";
  const zone = dropZone({ label: "File of messages", hint, signal: api.signal }, take);
  const reading = readingOptions([
    "text_column",
    "subject_column",
    "header",
    "sheet",
    "delimiter",
    "encoding",
  ]);
  const options = h("form.form", { onchange: send, autocomplete: "off" }, reading);
  const controls = padded(zone, options);
  return controls;
}

const uploaded = (report) => [
  notice("good", [
    `Stored ${count(report.added, "new query", "new queries")}.`,
    report.repeats > 0 && ` ${number(report.repeats)} more repeated one, and were counted.`,
    report.redacted > 0 && ` Personal data was masked in ${number(report.redacted)}.`,
  ]),
  skippedCard(report),
];

/** Finding them again would regroup the rest, so queries that leave are only taken out of their group. */
function groupList(api, found, marks, findAgain) {
  const [node, gone] = [h("div.stack"), new Set()];
  const created = new Map();
  let offset = 0;
  function described(group) {
    const queries = group.queries.filter(({ id }) => !gone.has(id));
    const made = created.get(group);
    const guess = made ?? group.nearest_class;
    return {
      title: group.name,
      hint: queryCount(group.size - group.queries.length + queries.length),
      badges: [trendBadge(group), guess && badge(["Like ", said(guess)], "accent")],
      name: made ? null : group.name,
      guess,
      queries,
      ids: queries.map(({ id }) => id),
    };
  }
  function follow(group, change, ids) {
    if (!node.isConnected || (change.isUndone && !change.inHistory)) return findAgain();
    for (const id of ids) gone[change.isUndone ? "delete" : "add"](id);
    if (change.label) created.set(group, change.isUndone ? null : change.label);
    show();
  }
  function show() {
    const left = found.filter((group) => group.queries.some(({ id }) => !gone.has(id)));
    const cardOf = (group) =>
      groupCard(api, described(group), marks, (change, ids) => follow(group, change, ids));
    const page = (shown) => {
      offset = Math.max(0, left.indexOf(shown[0]));
      return h("div.stack", shown.map(cardOf));
    };
    fill(
      node,
      left.length
        ? localList(left, GROUPS_SHOWN, page, "groups", offset)
        : h("div.card", emptyState("queries", "No groups", "Upload messages, or turn the query log on.")),
    );
  }
  show();
  return node;
}

async function deleteAll(api, groups) {
  const submit = () => commit(api, (write) => write("DELETE", "queries"));
  const question = { title: "Delete every query?", verb: "Delete", danger: true, submit };
  const change = await ask(question, h("p", "Uploaded and logged queries are gone for good. Examples stay."));
  if (!change) return;
  fill(groups);
  await announce("Deleted every query.", change, { inverse: false });
}
