import { call, everyItem, projectPath } from "../lib/api.js";
import { debounce, fill, h, newId, said } from "../lib/dom.js";
import { classCount, cleaned, exampleCount, number } from "../lib/format.js";
import { className, errorNotice } from "./content.js";
import { button, input } from "./controls.js";
import { dialog } from "./dialog.js";
import { icon } from "./icons.js";

const PAGE = 50;
const NONE = -1;
const OUT_OF_SCOPE_SPELLINGS = /^(outofscope|oos|outofdomain|noneofthese|noneoftheabove)$/i;

/**
 * Type, move with the arrows, and press Enter. `search(typed, offset)` gives `{ options, total, pinned }`, and
 * an option is `{ label, note, choose, isDefault }`. Enter takes only what is highlighted, and after typing
 * that is only a default: never a name that merely holds the words.
 */
function pick(title, searchName, search) {
  return dialog(title, (finish) => {
    const list = h("ul.options", { id: newId(), role: "listbox", "aria-label": title, tabindex: -1 });
    const [problem, status] = [h("div.form-problem"), h("p.hint", { role: "status" })];
    const fail = (error) => fill(problem, errorNotice(error));
    let [active, asked, found, total, loading] = [NONE, null, 0, 0, null];

    function highlight(place) {
      const rows = [...list.children];
      rows[active]?.removeAttribute("aria-selected");
      active = place;
      rows[active]?.setAttribute("aria-selected", true);
      rows[active]?.scrollIntoView({ block: "nearest" });
      words.setAttribute("aria-activedescendant", rows[active]?.id ?? "");
      const shown = found < total ? `${number(found)} of ${number(total)}. Scroll for more. ` : "";
      status.textContent = shown + (active === NONE ? "Choose one with a click, or with ↓ and Enter." : "");
    }

    const row = (kind) => (option) =>
      h(
        kind,
        { id: newId(), role: "option", onclick: () => Promise.resolve(option.choose()).then(finish, fail) },
        h("span", option.label),
        h("span.hint", option.note),
      );

    async function load(typed, offset) {
      try {
        const page = await search(typed, offset);
        if (typed !== asked) return;
        [found, total] = [offset + page.options.length, page.total];
        fill(problem);
        if (offset) {
          list.children[offset - 1].after(...page.options.map(row("li")));
          const { scrollTop } = list;
          highlight(active < offset ? active : active + page.options.length);
          list.scrollTop = scrollTop;
        } else {
          fill(list, page.options.map(row("li")), page.pinned.map(row("li.pinned")));
          highlight(typed ? [...page.options, ...page.pinned].findIndex((one) => one.isDefault) : 0);
        }
      } catch (error) {
        if (typed !== asked) return;
        [asked, found, total] = [null, 0, 0];
        fill(list); // or Enter would pick an answer to other words
        fail(error);
      }
    }

    function searchAgain() {
      const typed = cleaned(words.value);
      if (typed === asked) return loading;
      asked = typed;
      loading = load(typed, 0);
      return loading;
    }

    const isNearEnd = () => list.scrollHeight - list.scrollTop < 2 * list.clientHeight;
    const loadMore = () => (loading = loading.then(() => found < total && isNearEnd() && load(asked, found)));

    async function onkeydown(event) {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (step === undefined || event.isComposing) return;
      event.preventDefault();
      await searchAgain(); // a quick typist's Enter must not pick from the list of a moment ago
      const size = list.children.length;
      if (!step) list.children[active]?.click();
      else if (size) highlight((Math.max(active, step < 0 ? 0 : NONE) + step + size) % size);
    }

    const words = input("words", {
      role: "combobox",
      placeholder: searchName,
      maxlength: 256,
      autocomplete: "off",
      "aria-label": searchName,
      "aria-controls": list.id,
      "aria-expanded": true,
      oninput: debounce(searchAgain, 120),
      onkeydown,
    });
    list.addEventListener("scroll", loadMore);
    searchAgain();
    const foot = h(
      "div.actions.end",
      status,
      button("Cancel", () => finish()),
    );
    return h("div.form", h("div.search", icon("search"), words), list, problem, foot);
  });
}

/** Resolves to `{ label, isNew }`, where a null label is out of scope. It creates nothing. */
export function pickClass(api, title, { except = null, canCreate = true } = {}) {
  let passedOver = 0;
  return pick(
    title,
    canCreate ? "Find a class, or name a new one" : "Find a class",
    async (typed, offset) => {
      if (!offset) passedOver = 0;
      // The server lists an exact name first.
      const { items, total } = await api.get("classes", {
        q: typed,
        limit: PAGE,
        offset: offset + passedOver,
      });
      const others = items.filter(({ name }) => name !== except);
      passedOver += items.length - others.length;
      const newClass = {
        label: ["New class “", said(typed), "”"],
        isDefault: !total,
        choose: () => ({ label: typed, isNew: true }),
      };
      const meansNone = OUT_OF_SCOPE_SPELLINGS.test(typed.replace(/[^\p{L}\p{N}]/gu, ""));
      const none = {
        label: className(null),
        note: "No class should answer",
        isDefault: meansNone,
        choose: () => ({ label: null }),
      };
      return {
        options: others.map(({ name, example_count }) => ({
          label: className(name),
          note: exampleCount(example_count),
          isDefault: name === typed,
          choose: () => ({ label: name }),
        })),
        total: total - passedOver,
        pinned: [canCreate && typed && !meansNone && items[0]?.name !== typed && newClass, none].filter(
          Boolean,
        ),
      };
    },
  );
}

/** Resolves to a project's name. A new one exists by then. */
export async function pickProject() {
  const projects = await everyItem("projects");
  return pick("Switch project", "Find a project, or name a new one", async (typed, offset) => {
    const found = projects
      .filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()))
      .sort((a, b) => Number(b.name === typed) - Number(a.name === typed));
    const newProject = {
      label: ["New project “", said(typed), "”"],
      isDefault: !found.length,
      choose: () => createProject(typed),
    };
    return {
      options: found.slice(offset, offset + PAGE).map(({ name, class_count }) => ({
        label: name,
        note: classCount(class_count),
        isDefault: name === typed,
        choose: () => name,
      })),
      total: found.length,
      pinned: typed && found[0]?.name !== typed ? [newProject] : [],
    };
  });
}

export async function createProject(name) {
  if (!/^\w[\w.-]{0,63}$/.test(name)) {
    throw new Error("Name a project with up to 64 of A–Z, a–z, 0–9 and _ . -, such as support-bot.");
  }
  return (await call("PATCH", projectPath(name), { body: {} })).name;
}
