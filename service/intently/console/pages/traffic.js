import { h, said, svg } from "../lib/dom.js";
import { count, excerpt, number, percent, queryCount } from "../lib/format.js";
import { href } from "../lib/route.js";
import { chart, line } from "../parts/chart.js";
import { card, classLink, emptyState, figures, padded, pageHeader, table } from "../parts/content.js";
import { linkButton, tabs } from "../parts/controls.js";
import { localList, region } from "../parts/lists.js";
import { trendBadge } from "../parts/query-group.js";

export const title = "Traffic";

const PERIODS = [7, 30, 90];
const SERIES = [
  ["mean_confidence", "Mean confidence", "first"],
  ["ambiguous", "Ambiguous", "second"],
  ["refused", "Out of scope", "third"],
];
const CLASS_COLUMNS = [
  ["Ranked first", ({ label }) => classLink(label), "label"],
  ["Queries", ({ queries }) => number(queries), "number"],
  ["Answered", ({ answered }) => percent(answered, 0), "number"],
  ["Confidence", ({ mean_confidence }) => percent(mean_confidence, 0), "number.aside"],
  ["Precision", ({ precision }) => percent(precision, 0), "number"],
];
const GROUP_COLUMNS = [
  ["Group", ({ name }) => said(name), "label"],
  ["Such as", ({ queries }) => said(excerpt(queries[0].text, 120)), "aside"],
  ["Trend", trendBadge],
  ["Different texts", ({ size }) => number(size), "number.aside"],
  ["Times asked", ({ recent }) => number(recent), "number"],
];

export async function draw({ api, details, params }) {
  const days = PERIODS.includes(Number(params.days)) ? Number(params.days) : 30;
  const stats = await api.get("stats", { days });
  const periods = PERIODS.map((one) => [`${one} days`, href("traffic", { days: one }), one === days]);
  const header = pageHeader(title, "How the project's answers change over time.", tabs("Period", periods));
  if (!stats.queries) {
    return [
      header,
      h("div.card", emptyState("traffic", "No queries in these days", "Each answer is counted here.")),
    ];
  }
  const classes = stats.classes.filter(({ label }) => label !== null);
  return [
    header,
    card(
      { title: "In all" },
      figures(
        ["Queries", number(stats.queries)],
        ["Answered", percent(stats.answered), `${percent(stats.ambiguous)} ambiguous`],
        ["Out of scope", percent(stats.refused)],
        ["Precision", percent(stats.precision), `by feedback on ${count(stats.feedback, "answer")}`],
      ),
    ),
    h("div.columns.even", volumeCard(stats.days), sharesCard(stats.days)),
    driftCard(api, details),
    card(
      { title: "Classes", hint: "The most asked first." },
      localList(classes, 10, (rows) => table(CLASS_COLUMNS, rows)),
    ),
  ];
}

const middleOf = (days, place) => (place + 0.5) / days.length;
const dateLabels = (days) =>
  [days[0], days[days.length >> 1], days.at(-1)].map(({ day }) =>
    new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" }),
  );

function volumeCard(days) {
  const most = Math.max(...days.map(({ queries }) => queries));
  const step = 10 ** Math.floor(Math.log10(Math.max(1, most / 4)));
  const top = 4 * step * Math.ceil(most / 4 / step);
  const bars = days.map(({ day, queries }, place) =>
    svg(
      "rect.bar",
      {
        x: (place + 0.1) / days.length,
        y: 1 - queries / top,
        width: 0.8 / days.length,
        height: queries / top,
      },
      svg("title", `${day}: ${queryCount(queries)}`),
    ),
  );
  const yLabel = (tick) => (tick * top).toLocaleString("en", { notation: "compact" });
  const description = `Queries a day, at most ${number(most)}`;
  return card(
    { title: "Queries a day" },
    padded(chart({ description, xLabels: dateLabels(days), yLabel }, bars)),
  );
}

function sharesCard(days) {
  const pointsOf = (measure) =>
    days.map((day, place) => [middleOf(days, place), day[measure]]).filter(([, value]) => value !== null);
  const lines = SERIES.map(([measure, , look]) => line(look, pointsOf(measure)));
  const dots = SERIES.map(([measure, name, look]) =>
    pointsOf(measure).map(([x, y]) =>
      h(`span.dot.${look}`, { vars: { x, y, size: 0 }, title: `${name} ${percent(y)}` }),
    ),
  );
  const latest = days.findLast(({ queries }) => queries);
  return card(
    {
      title: "Confidence and unanswered queries",
      hint: "A rise in those out of scope often means a missing intent.",
    },
    padded(
      h(
        "dl.readings",
        SERIES.map(([measure, name, look]) =>
          h("div", h(`dt.${look}`, name), h("dd", percent(latest[measure])), h("dd.hint", latest.day)),
        ),
      ),
      chart(
        { description: "Mean confidence and the shares unanswered, by day", xLabels: dateLabels(days) },
        lines,
        dots,
      ),
    ),
  );
}

function driftCard(api, { log_queries }) {
  const groups = region(async () => {
    const response = await api.send("POST", "discover", { body: { limit: 1 }, signal: api.signal });
    const rising = (await response.json()).groups.filter(({ trend }) => trend !== "steady");
    if (rising.length) return localList(rising, 8, (rows) => table(GROUP_COLUMNS, rows));
    const advice = log_queries ? "None this week." : "Turn the query log on under Settings to see them.";
    return padded(h("p.hint", advice));
  });
  return card(
    {
      title: "New and growing groups",
      hint: "Among logged queries, over the last seven days.",
      actions: linkButton("Label them", href("queries", { run: 1 }), "plain.small"),
    },
    groups,
  );
}
