import { h } from "../lib/dom.js";
import { go, href, redraw } from "../lib/route.js";
import { currentTheme, setTheme, THEMES } from "../lib/theme.js";
import { button, iconButton } from "./controls.js";
import { icon } from "./icons.js";
import { changeKey } from "./key.js";
import { pickProject } from "./picker.js";

/** @type {[string | null, string[]][]} */
const GROUPS = [
  [null, ["query"]],
  ["Data", ["classes", "examples", "transfer"]],
  ["Quality", ["evaluate", "conflicts"]],
  ["Queries", ["queries", "review", "label", "traffic"]],
  ["Project", ["models", "history", "settings"]],
];

export async function switchProject(page = "query") {
  const name = await pickProject();
  if (name) go(href(page, {}, name));
}

function themeButton() {
  const label = h("span", THEMES[currentTheme()]);
  const next = () => {
    const names = Object.keys(THEMES);
    setTheme(names[(names.indexOf(currentTheme()) + 1) % names.length]);
    label.textContent = THEMES[currentTheme()];
  };
  return h("button.nav-item", { onclick: next, "data-repeats": true }, icon("theme"), label);
}

/** The frame around `main`. On a narrow screen its sidebar folds into a menu. */
export function shell(project, pages, current, main) {
  const link = (page) =>
    h(
      "a.nav-item",
      { href: href(page), "aria-current": page === current ? "page" : null },
      icon(page),
      pages[page].title,
    );
  const toggle = () => (menu.ariaExpanded = String(menu.ariaExpanded !== "true"));
  const menu = iconButton("menu", "Menu", toggle, {
    look: "quiet.square.menu",
    "aria-expanded": false,
    "data-repeats": true,
  });
  return [
    h("button.button.primary.skip", { onclick: () => main.focus() }, "Skip to the content"),
    h(
      "header.sidebar",
      h("a.brand", { href: href("query") }, h("img", { src: "console/icon.svg", alt: "" }), "Intently"),
      button([h("span", project), icon("switch")], () => switchProject(current), {
        look: "plain.project",
        "aria-label": `Switch project: ${project}`,
      }),
      menu,
      h(
        "nav",
        { "aria-label": "Pages" },
        GROUPS.map(([name, members]) => h("div", name && h("p.nav-heading", name), members.map(link))),
        h(
          "div.nav-foot",
          h("a.nav-item", { href: "docs", target: "_blank" }, icon("docs"), "API reference"),
          h("button.nav-item", { onclick: () => changeKey(redraw) }, icon("key"), "API key"),
          themeButton(),
        ),
      ),
    ),
    h("div.viewport", main),
  ];
}
