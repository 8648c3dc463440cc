import { classPath, everyItem, projectApi } from "../lib/api.js";
import { debounce, fill, h, newId, said } from "../lib/dom.js";
import { classCount, cleaned, count } from "../lib/format.js";
import { className, errorNotice } from "./content.js";
import { button, input } from "./controls.js";
import { dialog } from "./dialog.js";
import { icon } from "./icons.js";

const SHOWN = 30;

/** Type, move with the arrows, and press Enter. `search` gives options: `{ label, note, choose, pinned }`. */
function pick(title, searchName, search) {
  return dialog(title, (finish) => {
    const list = h("ul.options", { id: newId(), role: "listbox", "aria-label": title, tabindex: -1 });
    const problem = h("div.form-problem");
    const fail = (error) => fill(problem, errorNotice(error));
    let [active, asked, searching] = [0, null, null];

    function highlight(place) {
      const rows = [...list.children];
      active = (place + rows.length) % rows.length;
      rows.forEach((row, index) => (row.ariaSelected = String(index === active)));
      words.setAttribute("aria-activedescendant", rows[active]?.id ?? "");
      rows[active]?.scrollIntoView({ block: "nearest" });
    }

    function row({ label, note, choose, pinned }) {
      const onclick = () => Promise.resolve(choose()).then(finish, fail);
      return h(
        pinned ? "li.pinned" : "li",
        { id: newId(), role: "option", onclick },
        h("span", label),
        h("span.hint", note),
      );
    }

    function refresh() {
      const typed = cleaned(words.value);
      if (typed !== asked) {
        asked = typed;
        searching = search(typed).then(
          (options) => {
            if (typed !== asked) return;
            fill(problem);
            fill(list, options.map(row));
            highlight(0);
          },
          (error) => {
            if (typed !== asked) return;
            asked = null;
            fill(list); // or Enter would pick an answer to other words
            fail(error);
          },
        );
      }
      return searching;
    }

    async function onkeydown(event) {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (step === undefined || event.isComposing) return;
      event.preventDefault();
      await refresh(); // a quick typist's Enter must not pick from the list of a moment ago
      if (step) highlight(active + step);
      else list.children[active]?.click();
    }

    const words = input("words", {
      role: "combobox",
      placeholder: searchName,
      maxlength: 256,
      autocomplete: "off",
      "aria-label": searchName,
      "aria-controls": list.id,
      "aria-expanded": true,
      oninput: debounce(refresh, 120),
      onkeydown,
    });
    refresh();
    const cancel = button("Cancel", () => finish());
    return h("div.form", h("div.search", icon("search"), words), list, problem, h("div.actions.end", cancel));
  });
}

const exactFirst = (items, name) => items.toSorted((a, b) => (b.name === name) - (a.name === name));

/** Resolves to `{ label, isNew }`, where a null label is out of scope. It creates nothing. */
export function pickClass(api, title) {
  return pick(title, "Find a class, or name a new one", async (typed) => {
    const { items, total } = await api.get("classes", { q: typed, limit: SHOWN });
    const holdsTyped = () => items.some(({ name }) => name === typed);
    if (typed && total > items.length && !holdsTyped()) items.push(...(await classNamed(api, typed)));
    const option = (label, note, isNew = false) => ({
      label: isNew ? ["New class “", said(label), "”"] : className(label),
      note,
      pinned: isNew || label === null,
      choose: () => ({ label, isNew }),
    });
    return [
      ...exactFirst(items, typed).map((item) => option(item.name, count(item.example_count, "example"))),
      typed && !holdsTyped() && option(typed, null, true),
      option(null, "No class should answer"),
    ].filter(Boolean);
  });
}

async function classNamed(api, name) {
  try {
    return [{ name, example_count: (await api.get(classPath(name))).examples.length }];
  } catch (error) {
    if (error.status === 404) return [];
    throw error;
  }
}

/** Resolves to a project's name. A new one exists by then. */
export async function pickProject() {
  const projects = await everyItem("projects");
  return pick("Switch project", "Find a project, or name a new one", async (typed) => {
    const found = projects.filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()));
    const options = exactFirst(found, typed).map(({ name, class_count }) => ({
      label: name,
      note: classCount(class_count),
      choose: () => name,
    }));
    if (typed && !found.some(({ name }) => name === typed)) {
      options.push({ label: ["New project “", said(typed), "”"], choose: () => createProject(typed) });
    }
    return options;
  });
}

async function createProject(name) {
  if (!/^\w[\w.-]{0,63}$/.test(name)) {
    throw new Error("Name a project with up to 64 of A–Z, a–z, 0–9 and _ . -, such as support-bot.");
  }
  return (await projectApi(name).configure({})).name;
}
