// Draws the page that the address names. A page exports its `title`, and `draw`, which gives its nodes.

import { apiKey, call, everyItem, projectApi } from "./lib/api.js";
import { latestChange } from "./lib/changes.js";
import { fill, h, isTyping, refresh } from "./lib/dom.js";
import { ignoreDoublePresses, shortcutFor } from "./lib/double-press.js";
import { currentRoute, href, redraw } from "./lib/route.js";
import { currentTheme, setTheme } from "./lib/theme.js";
import * as oneClass from "./pages/class.js";
import * as classes from "./pages/classes.js";
import * as conflicts from "./pages/conflicts.js";
import * as evaluate from "./pages/evaluate.js";
import * as examples from "./pages/examples.js";
import * as changes from "./pages/history.js";
import * as label from "./pages/label.js";
import * as models from "./pages/models.js";
import * as queries from "./pages/queries.js";
import * as query from "./pages/query.js";
import * as review from "./pages/review.js";
import * as settings from "./pages/settings.js";
import * as traffic from "./pages/traffic.js";
import * as transfer from "./pages/transfer.js";
import { emptyState, notice } from "./parts/content.js";
import { button, linkButton } from "./parts/controls.js";
import { closeDialogs } from "./parts/dialog.js";
import { changeKey, keyScreen } from "./parts/key.js";
import { createProject } from "./parts/picker.js";
import { shell, switchProject } from "./parts/shell.js";
import { closeToastOfOtherPage } from "./parts/toast.js";

const PAGES = {
  query,
  classes,
  class: oneClass,
  examples,
  transfer,
  evaluate,
  conflicts,
  queries,
  review,
  label,
  traffic,
  models,
  history: changes,
  settings,
};
/** @type {any} */
const app = document.getElementById("app");
let visit = new AbortController();
let catchUp = null;

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  closeDialogs();
  closeToastOfOtherPage();
  app.ariaBusy = "true";
  const content = await drawRoute(signal).catch(failedStart);
  if (signal.aborted) return;
  app.replaceChildren();
  fill(app, content);
  app.ariaBusy = null;
  (app.querySelector("[data-first], .gate input") ?? app.querySelector("main")).focus({
    preventScroll: true,
  });
}

async function drawRoute(signal) {
  const { page: asked, params, project = await likeliestProject() } = currentRoute();
  const name = Object.hasOwn(PAGES, asked) ? asked : "query";
  if (signal.aborted) return null;
  history.replaceState(null, "", href(name, params, project));
  const [page, api] = [PAGES[name], projectApi(project, signal)];
  document.title = `${page.title} · ${project} · Intently`;

  const details = await api.details();
  localStorage.setItem("intently.project", project);
  let { revision } = details;
  catchUp = async () => {
    const seen = revision;
    ({ revision } = await api.details());
    if (revision !== seen) await refresh();
  };
  const content = await page.draw({ api, details, params }).catch(failedPage);
  return shell(project, PAGES, page.parent ?? name, h("main.page", { tabindex: -1 }, content));
}

async function likeliestProject() {
  const projects = await everyItem("projects");
  if (!projects.length) return keysOwnProject();
  const last = projects.find(({ name }) => name === localStorage.getItem("intently.project"));
  return (last ?? projects.find(({ class_count }) => class_count) ?? projects[0]).name;
}

/** It need not exist yet. */
function keysOwnProject() {
  return call("GET", "info").then(
    ({ project }) => project,
    (error) => (error.code === "project_not_found" ? error.facts.name : Promise.reject(error)),
  );
}

const anotherKey = () => button("Enter another key", () => changeKey(redraw));

function failedPage(error) {
  if (error.status === 401) throw error;
  const [title, action] = {
    403: ["This key cannot open this page", anotherKey()],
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
    notice("bad", error.message),
    h(
      "div.actions",
      button("Try again", redraw),
      error.status > 0 && error.code !== "scope_too_small" && button("Switch project", switchProject),
      error.code === "project_not_found" &&
        button("Create it", () => createProject(currentRoute().project).then(redraw)),
      apiKey.get() && anotherKey(),
    ),
  );
}

addEventListener("hashchange", show);
// Someone else may have written while the user was away. A failure here shows with the next action.
addEventListener("focus", () => catchUp?.().catch(() => {}));
// Labels may still wait their turn behind a slow one.
addEventListener("beforeunload", (event) => latestChange()?.isPending && event.preventDefault());
addEventListener("key-refused", () => app.ariaBusy || show());
addEventListener("key-wanted", () => changeKey(refresh)); // no redraw, so that what was typed stays
addEventListener("click", (event) => {
  if (event.target instanceof Element && event.target.closest("a")?.getAttribute("href") === location.hash)
    show();
});
addEventListener("keydown", (event) => {
  const box = app.querySelector("[data-slash]");
  if (event.key !== "/" || isTyping(event) || !box) return;
  event.preventDefault();
  box.select();
  box.focus();
});
addEventListener("keydown", (event) => {
  const control = shortcutFor(event);
  if (!control) return;
  event.preventDefault(); // or the letter would be typed into a dialog that it opens
  control.click();
});
ignoreDoublePresses();
setTheme(currentTheme());
show();
