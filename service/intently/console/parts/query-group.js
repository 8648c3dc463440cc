// A group of like queries, to label together. Only what the user has seen, or has asked for, is selected.

import { fill, h, said } from "../lib/dom.js";
import { excerpt, moment, number, percent, queryCount } from "../lib/format.js";
import { badge, className } from "./content.js";
import { button, form, input, submitButton, textarea } from "./controls.js";
import { pickClass } from "./picker.js";
import { deleteQueries, labelQueries } from "./queries.js";

const FIRST_SHOWN = 5;
const MORE_SHOWN = 25;

const TRENDS = { new: ["New this week", "warn"], growing: ["Growing", "warn"] };

export const trendBadge = ({ trend }) => TRENDS[trend] && badge(...TRENDS[trend]);

/** What was typed and ticked, by a query's id or a group's name, so that it outlives the drawing of the groups again. */
export const newMarks = () => ({ edits: new Map(), ticks: new Map(), names: new Map() });

/**
 * `group` has a `title`, a `hint`, its `queries`, and the `ids` of those and of any that are not listed. A
 * `guess` is a class that it may belong to, and a `name` is one for a new class. `onChange(change, ids)` hears
 * of the queries that leave it, or that come back.
 */
export function groupCard(api, group, marks, onChange = null) {
  const outliers = group.queries.filter((query) => query.outlier);
  const typical = group.queries.filter((query) => !query.outlier);
  const outlierIds = new Set(outliers.map(({ id }) => id));
  const wholeGroup = group.ids.filter((id) => !outlierIds.has(id));
  const rows = h("ul.queries");
  const tally = h("span");
  const all = h("input", { type: "checkbox", "aria-label": "Select the whole group", onchange: tickAll });
  let [shown, outliersShown] = [FIRST_SHOWN, typical.length ? 0 : FIRST_SHOWN];

  const seenIds = () => new Set(typical.slice(0, shown).map(({ id }) => id));
  function ticked() {
    const seen = seenIds();
    return group.ids.filter((id) => marks.ticks.get(id) ?? seen.has(id));
  }

  function recount() {
    const selected = new Set(ticked());
    tally.textContent = `${number(selected.size)} of ${number(group.ids.length)} selected`;
    all.checked = selected.size > 0 && wholeGroup.every((id) => selected.has(id));
    all.indeterminate = selected.size > 0 && !all.checked;
    return selected;
  }

  function tickAll() {
    for (const id of all.checked ? wholeGroup : group.ids) marks.ticks.set(id, all.checked);
    show();
  }

  function show() {
    const selected = recount();
    const row = (query) => queryRow(query, selected.has(query.id), marks, recount);
    const reveal = (hidden, label, action) =>
      hidden > 0 &&
      button(
        label(number(Math.min(hidden, MORE_SHOWN))),
        () => {
          action();
          show();
        },
        { look: "quiet.small" },
      );
    const reveals = [
      reveal(
        typical.length - shown,
        (next) => `Show ${next} more`,
        () => (shown += MORE_SHOWN),
      ),
      reveal(
        outliers.length - outliersShown,
        (next) => `Show ${next} left out as unlike the rest`,
        () => (outliersShown += MORE_SHOWN),
      ),
    ];
    fill(
      rows,
      typical.slice(0, shown).map(row),
      outliers.slice(0, outliersShown).map(row),
      reveals.some(Boolean) && h("li.actions", reveals),
    );
  }

  function selection() {
    const ids = ticked();
    if (!ids.length) throw new Error("Select at least one query of the group.");
    return ids;
  }

  function store(target) {
    const ids = selection();
    const edits = ids.filter((id) => marks.edits.has(id)).map((id) => ({ id, text: marks.edits.get(id) }));
    return labelQueries(api, { ids, edits }, target, (change) => onChange?.(change, ids));
  }

  async function choose() {
    const target = await pickClass(api, `Label ${queryCount(selection().length)}`);
    if (target) await store(target);
  }

  function remove() {
    const ids = selection();
    return deleteQueries(api, ids, (change) => onChange?.(change, ids));
  }

  show();
  const small = { look: "plain.small", title: excerpt(group.title, 60) };
  return h(
    "article.card",
    h(
      "header",
      h("div", h("h2", said(excerpt(group.title))), h("p.hint", group.hint)),
      h("div.actions", group.badges),
      group.name &&
        form(
          ({ name }) => store({ label: name, isNew: true }),
          h(
            "div.inline-field",
            input("name", {
              value: marks.names.get(group.name) ?? group.name,
              oninput: ({ target }) => marks.names.set(group.name, target.value),
              required: true,
              maxlength: 256,
              "aria-label": "Name of the new class",
            }),
            submitButton("Create class", group.guess ? "plain" : "primary"),
          ),
        ),
    ),
    rows,
    h(
      "footer.actions",
      h("label.hint.tally", all, tally),
      button("Delete", remove, { ...small, look: "quiet.small.danger" }),
      button("Out of scope", () => store({ label: null }), small),
      group.guess &&
        button(h("span", "Add to ", said(group.guess)), () => store({ label: group.guess }), small),
      button("Choose class…", choose, small),
    ),
  );
}

function queryRow(query, checked, { edits, ticks }, onTick) {
  const { id, text, count: times, guess, confidence, last_seen, outlier, feedback } = query;
  function onchange({ target }) {
    ticks.set(id, target.checked);
    onTick();
  }
  return h(
    "li",
    h("input", { type: "checkbox", checked, "aria-label": `Select “${excerpt(text)}”`, onchange }),
    textarea("text", {
      rows: 1,
      value: edits.get(id) ?? text,
      title: "Edit it before it is stored",
      "aria-label": `Text to store for “${excerpt(text)}”`,
      oninput: ({ target }) => edits.set(id, target.value),
    }),
    outlier && badge("Outlier", "warn"),
    feedback && badge(["Feedback: ", className(feedback.label)], "accent"),
    h(
      "span.hint",
      { title: last_seen && `Last asked ${moment(last_seen)}` },
      times > 1 && `${number(times)}× `,
      guess && [said(guess), ` ${percent(confidence, 0)}`],
    ),
  );
}
