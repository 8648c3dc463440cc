import { h, said } from "../lib/dom.js";
import { count, queryCount } from "../lib/format.js";
import { badge, emptyState, notice, pageHeader } from "../parts/content.js";
import { serverList } from "../parts/lists.js";
import { groupCard, newMarks } from "../parts/query-group.js";
import { settingButton } from "../parts/setting-button.js";

export const title = "Review inbox";

export async function draw({ api, details }) {
  const turnOn = (look) => settingButton(api, "Turn logging on", { log_queries: true }, look);
  const kept = `They are kept for ${count(details.log_retention_days, "day")}.`;
  const total = h("span.hint");
  const marks = newMarks();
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
        items.map((group) => groupCard(api, described(group), marks)),
      ),
    empty: () =>
      h(
        "div.card",
        details.log_queries
          ? emptyState(
              "check",
              "The inbox is empty",
              `Unsure and out-of-scope queries arrive as your clients send them. ${kept}`,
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
      "Unsure and out-of-scope queries, grouped by likeness. A large group is often a missing intent.",
    ),
    h("div.toolbar", list.searchBox, total),
    list,
  ];
}

const described = (group) => ({
  ...group,
  title: group.text,
  hint: `${queryCount(group.size)}, asked ${count(group.count, "time")}`,
  badges: group.keywords.map((word) => badge(said(word))),
  name: null,
});
