import { fill, h, said } from "../lib/dom.js";
import { count, moment, number, percent, queryCount } from "../lib/format.js";
import { redraw } from "../lib/route.js";
import { badge, className, emptyState, notice, pageHeader } from "../parts/content.js";
import { button, textarea } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { serverList } from "../parts/lists.js";
import { pickClass } from "../parts/picker.js";
import { toast } from "../parts/toast.js";

export const title = "Review inbox";

const FIRST_SHOWN = 5;

export async function draw({ api, details }) {
  const turnOn = (look) =>
    button("Turn logging on", () => api.configure({ log_queries: true }).then(redraw), { look });
  const kept = `They are kept for ${count(details.log_retention_days, "day")}.`;
  const total = h("span.hint");
  // By a query's id, so that what was typed or unticked outlives the regrouping after each decision.
  const marks = { edits: new Map(), unticked: new Set() };
  const list = serverList({
    size: 10,
    searchName: "Search logged queries",
    async load(query) {
      const page = await api.get("review", query);
      total.textContent = page.total ? `${queryCount(page.queries)} in ${count(page.total, "group")}` : "";
      return page;
    },
    draw: ({ items }) =>
      h(
        "div.stack",
        !details.log_queries &&
          notice("neutral", "Logging is off, so no new queries arrive.", turnOn("plain.small")),
        items.map((group) => groupCard(api, group, marks, list.reload)),
      ),
    empty: () =>
      h(
        "div.card",
        details.log_queries
          ? emptyState(
              "check",
              "The inbox is empty",
              `Unsure and refused queries arrive as your clients send them. ${kept}`,
            )
          : emptyState(
              "review",
              "Logging is off",
              `Turn it on to collect the queries that the classifier is unsure of. ${kept}`,
              turnOn("primary"),
            ),
      ),
  });
  return [
    pageHeader(
      title,
      "Unsure and refused queries, grouped by likeness. A large group is often a missing intent.",
    ),
    h("div.toolbar", list.searchBox, total),
    list,
  ];
}

function groupCard(api, group, marks, onChange) {
  const rows = h("ul.queries");
  const ticked = () => group.ids.filter((id) => !marks.unticked.has(id));
  const tally = h("span");
  const all = h("input", { type: "checkbox", "aria-label": "Select the whole group", onchange: tickAll });
  let shown = FIRST_SHOWN;

  function recount() {
    const selected = ticked().length;
    tally.textContent = `${number(selected)} of ${number(group.size)} selected`;
    all.checked = selected === group.size;
    all.indeterminate = selected > 0 && !all.checked;
  }

  function tickAll() {
    for (const id of group.ids) marks.unticked[all.checked ? "delete" : "add"](id);
    show();
  }

  function showAll() {
    shown = group.queries.length;
    show();
  }

  function show() {
    recount();
    const more = group.queries.length - shown;

    fill(
      rows,
      group.queries.slice(0, shown).map((query) => queryRow(query, marks, recount)),
      more > 0 && h("li", button(`Show ${number(more)} more`, showAll, { look: "quiet.small" })),
    );
  }

  function selection() {
    if (!ticked().length) throw new Error("Select at least one query of the group.");
    return ticked();
  }

  async function store(label) {
    const ids = selection();
    const edits = ids.filter((id) => marks.edits.has(id)).map((id) => ({ id, text: marks.edits.get(id) }));
    const { examples } = await api.post("review", { ids, label, edits });
    toast([`Stored ${count(examples.length, "example")} under `, className(label), "."]);
    await onChange();
  }

  async function choose() {
    const target = await pickClass(api, `Label ${queryCount(selection().length)}`);
    if (target) await store(target.label);
  }

  async function dismiss() {
    const ids = selection();
    const submit = () => api.post("review", { ids, delete: true });
    const question = { title: `Delete ${queryCount(ids.length)}?`, verb: "Delete", danger: true, submit };
    if (await ask(question, h("p", "They leave the log for good, and teach the classifier nothing.")))
      await onChange();
  }

  show();
  const small = { look: "plain.small" };
  return h(
    "article.card",
    h(
      "header",
      h(
        "div",
        h("h2", said(group.text)),
        h("p.hint", `${queryCount(group.size)}, asked ${count(group.count, "time")}`),
      ),
      h(
        "div.actions",
        group.keywords.map((word) => badge(said(word))),
      ),
    ),
    rows,
    h(
      "footer.actions",
      h("label.hint.tally", all, tally),
      button("Delete", dismiss, { look: "quiet.small.danger" }),
      button("Out of scope", () => store(null), small),
      group.guess !== null &&
        button(h("span", "Add to ", said(group.guess)), () => store(group.guess), small),
      button("Choose class…", choose, small),
    ),
  );
}

function queryRow({ id, text, count: times, guess, confidence, last_seen }, { edits, unticked }, onTick) {
  function onchange({ target }) {
    unticked[target.checked ? "delete" : "add"](id);
    onTick();
  }
  return h(
    "li",
    h("input", { type: "checkbox", checked: !unticked.has(id), "aria-label": `Select “${text}”`, onchange }),
    textarea("text", {
      rows: 1,
      value: edits.get(id) ?? text,
      title: "Edit it before it is stored",
      "aria-label": `Text to store for “${text}”`,
      oninput: ({ target }) => edits.set(id, target.value),
    }),
    h(
      "span.hint",
      { title: `Last asked ${moment(last_seen)}` },
      times > 1 && `${number(times)}× · `,
      guess !== null && [said(guess), ` ${percent(confidence, 0)}`],
    ),
  );
}
