import { h, newId, reveal, said } from "../lib/dom.js";
import { excerpt, OUT_OF_SCOPE } from "../lib/format.js";
import { href } from "../lib/route.js";
import { inPlainWords } from "../lib/wording.js";
import { icon } from "./icons.js";

export const pageHeader = (title, lead, ...actions) =>
  h("header.page-header", h("div", h("h1", title), lead && h("p.lead", lead)), h("div.actions", actions));

export function card({ title, hint = null, actions = null }, ...children) {
  const id = newId();
  return h(
    "section.card",
    { "aria-labelledby": id },
    h(
      "header",
      h("div", h("h2", { id }, title), hint && h("p.hint", hint)),
      actions && h("div.actions", actions),
    ),
    children,
  );
}

export const padded = (...children) => h("div.padded", children);

export const emptyState = (glyph, title, advice, ...actions) =>
  h(
    "div.empty",
    h("span.empty-icon", icon(glyph)),
    h("h2", title),
    h("p", advice),
    h("div.actions", actions),
  );

export const noClassesYet = () =>
  emptyState(
    "classes",
    "This project has no classes yet",
    "Bring a spreadsheet or your bot's export, or write a class with a few examples.",
    h("a.button.primary", { href: href("transfer") }, "Import a file"),
    h("a.button.plain", { href: href("classes", { new: 1 }) }, "New class"),
    h("a.button.plain", { href: href("queries") }, "Start from messages"),
  );

/** `tone` is "neutral", "accent", "good", "warn" or "bad". */
export const badge = (label, tone = "neutral") => h(`span.badge.${tone}`, label);

export const notice = (tone, message, ...actions) =>
  h(
    `div.notice.${tone}`,
    { role: tone === "bad" ? "alert" : null },
    icon({ good: "check", bad: "conflicts" }[tone] ?? "info"),
    h("p", message),
    actions,
  );

export const remedyButton = ({ remedy }) =>
  remedy && h("button.button.plain.small", { type: "button", onclick: remedy[1] }, remedy[0]);

export const errorNotice = (error, ...actions) =>
  reveal(notice("bad", error.message, remedyButton(error) ?? actions));

export const warnings = (messages = []) => messages.map((message) => notice("warn", inPlainWords(message)));

/** A long name wraps after an underscore or a slash, rather than in the middle of a word. */
export function className(label) {
  if (label === null) return h("em.no-class", OUT_OF_SCOPE);
  return said(label.split(/(?<=[_/.])/).map((part, place) => [place > 0 && h("wbr"), part]));
}

export const classAddress = (label) =>
  label === null ? href("examples", { scope: "out" }) : href("class", { name: label });

export const classLink = (label) => h("a.class-link", { href: classAddress(label) }, className(label));

/** Nodes with commas between them. */
export const listed = (nodes) => nodes.map((node, place) => [place > 0 && ", ", node]);

/** Leads to the answer for a text, with its reasons. */
export const queryLink = (text) => h("a.text-link", { href: href("query", { text }) }, said(excerpt(text)));

/** Each is `[label, value, hint]`. */
export const figures = (...entries) =>
  h(
    "dl.figures",
    entries
      .filter(Boolean)
      .map(([label, value, hint]) => h("div", h("dt", label), h("dd", value), hint && h("dd.hint", hint))),
  );

/** A picture of a number that is also written beside it. */
export const meter = (share) => h("span.meter", { vars: { share }, "aria-hidden": true });

export const progressBar = (name, share) => h("progress", { "aria-label": name, max: 1, value: share });

/** A column is `[heading, cellOf, look]`. On a narrow screen, each row of a `stacking` table is a block. */
export function table(columns, rows, look = "plain") {
  const heading = ([name, , kind = "text"]) =>
    h(`th.${kind}`, { scope: "col" }, kind === "tools" ? h("span.unseen", name) : name);
  const cells = (row) => columns.map(([, cellOf, kind = "text"]) => h(`td.${kind}`, cellOf(row)));
  return h(
    "div.scroller",
    h(
      `table.table.${look}`,
      h("thead", h("tr", columns.map(heading))),
      h(
        "tbody",
        rows.map((row) => h("tr", cells(row))),
      ),
    ),
  );
}

/** Stored examples with their likeness to some text. */
export const neighbours = (examples) =>
  h(
    "ul.neighbours",
    examples.map(({ text, score, label }) =>
      h(
        "li",
        h("span", said(excerpt(text))),
        label !== undefined && classLink(label),
        h("span.score", { title: "Likeness, up to 1" }, score.toFixed(2)),
      ),
    ),
  );
