// Draws the page that the address names. A page exports its `title`, and `draw`, which gives its nodes.

import { call, everyItem, projectApi } from "./lib/api.js";
import { fill, h, isTyping } from "./lib/dom.js";
import { currentRoute, href, redraw } from "./lib/route.js";
import { currentTheme, setTheme } from "./lib/theme.js";
import * as oneClass from "./pages/class.js";
import * as classes from "./pages/classes.js";
import * as conflicts from "./pages/conflicts.js";
import * as evaluate from "./pages/evaluate.js";
import * as examples from "./pages/examples.js";
import * as models from "./pages/models.js";
import * as query from "./pages/query.js";
import * as review from "./pages/review.js";
import * as settings from "./pages/settings.js";
import * as transfer from "./pages/transfer.js";
import { emptyState, errorNotice } from "./parts/content.js";
import { button, linkButton } from "./parts/controls.js";
import { closeDialogs } from "./parts/dialog.js";
import { changeKey, keyScreen } from "./parts/key.js";
import { shell, switchProject } from "./parts/shell.js";

const PAGES = {
  query,
  classes,
  class: oneClass,
  examples,
  transfer,
  evaluate,
  conflicts,
  review,
  models,
  settings,
};
const app = document.getElementById("app");
let visit = new AbortController();

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  closeDialogs();
  app.ariaBusy = "true";
  const content = await drawRoute(signal).catch(failedStart);
  if (signal.aborted) return;
  app.replaceChildren();
  fill(app, content);
  app.ariaBusy = null;
  scrollTo(0, 0);
  (app.querySelector("[data-first], .gate input") ?? app.querySelector("main")).focus({
    preventScroll: true,
  });
}

async function drawRoute(signal) {
  const { page: asked, params, project = await likeliestProject() } = currentRoute();
  const name = Object.hasOwn(PAGES, asked) ? asked : "query";
  if (signal.aborted) return null;
  history.replaceState(null, "", href(name, params, project));
  const [page, api] = [PAGES[name], projectApi(project)];
  document.title = `${page.title} · ${project} · Intently`;

  const details = await api.details();
  localStorage.setItem("intently.project", project);
  const content = await page.draw({ api, details, params, signal }).catch(failedPage);
  return shell(project, PAGES, page.parent ?? name, h("main.page", { tabindex: -1 }, content));
}

async function likeliestProject() {
  const projects = await everyItem("projects");
  if (!projects.length) return (await call("GET", "info")).project; // a key's own, or why it is not there
  const last = projects.find(({ name }) => name === localStorage.getItem("intently.project"));
  return (last ?? projects.find(({ class_count }) => class_count) ?? projects[0]).name;
}

function failedPage(error) {
  if (error.status === 401) throw error;
  const [title, action] = {
    403: ["This key cannot open this page", button("Enter another key", changeKey)],
    404: ["It is not here", linkButton("See the classes", href("classes"))],
  }[error.status] ?? ["This page did not load", button("Try again", redraw)];
  return h("div.card", emptyState("conflicts", title, error.message, action));
}

function failedStart(error) {
  if (error.status === 401) return keyScreen(error);
  return h(
    "main.gate",
    { tabindex: -1 },
    h("h1", "The project did not open"),
    errorNotice(error),
    h(
      "div.actions",
      button("Try again", redraw),
      error.status > 0 && button("Switch project", switchProject),
      error.status === 403 && button("Enter another key", changeKey),
    ),
  );
}

addEventListener("hashchange", show);
addEventListener("key-refused", () => app.ariaBusy || show());
addEventListener("click", (event) => {
  if (event.target.closest("a")?.getAttribute("href") === location.hash) show();
});
addEventListener("keydown", (event) => {
  const box = app.querySelector("[data-slash]");
  if (event.key !== "/" || isTyping(event) || !box) return;
  event.preventDefault();
  box.select();
  box.focus();
});
setTheme(currentTheme());
show();
