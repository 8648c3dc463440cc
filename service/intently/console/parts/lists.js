import { debounce, fill, h, live } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { currentRoute, keepInAddress } from "../lib/route.js";
import { emptyState, errorNotice } from "./content.js";
import { button, iconButton, input } from "./controls.js";
import { icon } from "./icons.js";

/** A part of a page that is drawn from the server, again after each change. A slow answer never wins. */
export function region(draw, failed = errorNotice) {
  const node = h("div.region");
  let latest = 0;
  node.reload = async () => {
    const turn = ++latest;
    node.ariaBusy = "true";
    const content = await draw().catch((error) =>
      failed(error, button("Try again", node.reload, { look: "plain.small" })),
    );
    if (turn !== latest) return;
    fill(node, content);
    node.ariaBusy = null;
  };
  node.reload();
  return live(node, node.reload);
}

function pager({ offset, size, total, of = "" }, turnTo) {
  if (total <= size) return null;
  const step = (glyph, name, target, possible) =>
    iconButton(glyph, name, () => possible && turnTo(target), {
      "aria-disabled": !possible,
      "data-repeats": true,
    });
  return h(
    "div.pager",
    h("span", `${number(offset + 1)}–${number(Math.min(offset + size, total))} of ${number(total)} ${of}`),
    step("previous", "Previous page", Math.max(0, offset - size), offset > 0),
    step("next", "Next page", offset + size, offset + size < total),
  );
}

/** Pages through items that are in memory already. */
export function localList(items, size, draw, of, start = 0) {
  const node = h("div");
  const show = (offset) =>
    fill(
      node,
      draw(items.slice(offset, offset + size)),
      pager({ offset, size, total: items.length, of }, show),
    );
  show(start < items.length ? start : Math.max(0, start - size));
  return node;
}

/** Searches and pages on the server. Returns the list, which has a `searchBox` to place. */
export function serverList({ load, draw, empty, searchName = "Search", size = 50 }) {
  const { params } = currentRoute();
  const state = { q: params.q ?? "", offset: Math.max(0, parseInt(params.offset, 10) || 0) };

  const list = region(async () => {
    let page = await load({ ...state, limit: size });
    if (page.total && state.offset >= page.total) {
      state.offset = size * Math.floor((page.total - 1) / size); // the last page has just emptied
      page = await load({ ...state, limit: size });
    }
    if (page.total) return [draw(page), pager({ offset: state.offset, size, total: page.total }, turnTo)];
    return state.q ? emptyState("search", "Nothing matches", "Try fewer or other words.") : empty(page);
  });

  function change(changes) {
    if (!list.isConnected) return null;
    keepInAddress(Object.assign(state, changes));
    return list.reload();
  }

  async function turnTo(offset) {
    await change({ offset });
    list.scrollIntoView({ block: "start" });
  }

  const words = input("q", {
    type: "search",
    value: state.q,
    maxlength: 1000,
    placeholder: searchName,
    "aria-label": searchName,
    "data-slash": true,
    oninput: debounce(() => change({ q: words.value.trim(), offset: 0 })),
  });
  list.searchBox = h("div.search", icon("search"), words);
  return list;
}
