import { commit } from "../lib/changes.js";
import { fill, h, said } from "../lib/dom.js";
import { excerpt, number } from "../lib/format.js";
import { href } from "../lib/route.js";
import { announce } from "../parts/announce.js";
import {
  badge,
  classLink,
  emptyState,
  neighbours,
  noClassesYet,
  pageHeader,
  warnings,
} from "../parts/content.js";
import { button, tabs } from "../parts/controls.js";
import { exampleEditor } from "../parts/examples.js";
import { serverList } from "../parts/lists.js";

export const title = "Conflicts";

const KINDS = {
  duplicate: ["Duplicate", "bad"],
  mislabelled: ["Mislabelled", "warn"],
  overlap: ["Overlap", "accent"],
  too_few: ["Too few examples", "neutral"],
};

export async function draw({ api, details, params }) {
  const header = pageHeader(title, "Examples and classes that work against each other, with the evidence.");
  if (!details.class_count) return [header, h("div.card", noClassesYet())];
  const kind = Object.hasOwn(KINDS, params.kind) ? params.kind : null;
  const dismissed = Boolean(params.dismissed);
  const summary = h("div.stack");
  const editor = exampleEditor(api);
  const list = serverList({
    size: 20,
    async load({ limit, offset }) {
      const page = await api.get("conflicts", { kind, dismissed: dismissed || null, limit, offset });
      fill(summary, kindTabs(page, kind, dismissed), warnings(page.warnings));
      return page;
    },
    draw: ({ items }) =>
      h(
        "div.stack",
        items.map((item) => conflict(item, editor, dismissalButton(api, item, dismissed))),
      ),
    empty: () =>
      h(
        "div.card",
        emptyState(
          "check",
          kind || dismissed ? "None of this kind" : "No conflicts",
          "Look again after your next import.",
        ),
      ),
  });
  return [header, summary, list];
}

function kindTabs({ counts, dismissed }, current, showsDismissed) {
  const tab = (name, total, params, isCurrent) => [
    [name, h("span.tab-count", number(total))],
    href("conflicts", params),
    isCurrent,
  ];
  const all = Object.values(counts).reduce((sum, one) => sum + one, 0);
  return tabs("Kinds", [
    tab("All", all, {}, !current && !showsDismissed),
    ...Object.entries(KINDS).map(([kind, [name]]) =>
      tab(name, counts[kind] ?? 0, { kind }, kind === current),
    ),
    tab("Dismissed", dismissed, { dismissed: 1 }, showsDismissed),
  ]);
}

function dismissalButton(api, { id, message, examples }, isDismissed) {
  const hide = (write) => write("POST", "conflicts/dismissed", { id });
  const bringBack = (write) => write("DELETE", `conflicts/dismissed/${encodeURIComponent(id)}`);
  const [label, act, inverse, done] = isDismissed
    ? ["Bring back", bringBack, hide, "It is listed again."]
    : ["Not a problem", hide, bringBack, "Dismissed. It will not be listed again."];
  return button(label, async () => announce(done, await commit(api, act), { inverse }), {
    look: "quiet.small",
    title: excerpt(examples[0]?.text ?? message),
  });
}

function conflict({ kind, message, labels, examples, evidence }, editor, dismissal) {
  const fix = {
    mislabelled: () =>
      button(
        h("span", "Move to ", said(labels[1] ?? "out of scope")),
        () => editor.moveTo(examples[0], { label: labels[1] }),
        { look: "plain.small", title: excerpt(examples[0].text) },
      ),
    too_few: () => button("Add examples", () => editor.add(labels[0]), { look: "plain.small" }),
  }[kind];
  const between = kind === "mislabelled" ? h("span.hint", " reads like ") : " · ";
  return h(
    "article.card.conflict",
    h(
      "header",
      h(
        "div",
        h(
          "h2",
          badge(...KINDS[kind]),
          h(
            "span",
            labels.map((label, place) => [place > 0 && between, classLink(label)]),
          ),
        ),
        kind !== "mislabelled" && h("p.hint", message), // its heading says the same
      ),
      h("div.actions", dismissal, fix?.()),
    ),
    examples.length > 0 && editor.list(examples, { labelled: kind === "duplicate" || kind === "overlap" }),
    evidence.length > 0 && h("footer", h("p", "Nearest stored examples"), neighbours(evidence)),
  );
}
