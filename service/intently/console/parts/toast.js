// The message bar. It has its own row of the layout, so it never covers a control.

import { undo } from "../lib/changes.js";
import { h, isTyping, refresh } from "../lib/dom.js";
import { go } from "../lib/route.js";
import { remedyButton } from "./content.js";
import { icon } from "./icons.js";

const SECONDS_SHOWN = 6;
const GLYPHS = { good: "check", warn: "info", bad: "conflicts" };
const area = document.getElementById("toasts");
let shownAt = null;

function close() {
  if (area.contains(document.activeElement)) document.querySelector("main").focus({ preventScroll: true });
  area.replaceChildren();
}

/** One at a time. Good news with no buttons goes by itself, and the rest stays until the page is left. */
export function toast(message, { tone = "good", buttons = [] } = {}) {
  const node = h(
    `div.toast.${tone}`,
    { role: tone === "bad" ? "alert" : null },
    icon(GLYPHS[tone]),
    h("p", message),
    buttons,
    h("button.button.quiet.square", { onclick: close, "aria-label": "Close the message" }, icon("close")),
  );
  close();
  area.append(node);
  shownAt = location.hash;
  if (tone === "good" && !buttons.some(Boolean))
    setTimeout(() => node.isConnected && close(), 1000 * SECONDS_SHOWN);
}

export const showError = (error, ...buttons) =>
  toast(error.message, { tone: "bad", buttons: [remedyButton(error), ...buttons] });

export function closeToastOfOtherPage() {
  if (shownAt !== location.hash) close();
}

/**
 * Says what a change from `commit` did, offers to undo it, and brings the page up to date. `inverse` is for
 * `undo`. A change that does away with the page gives the address that it `leadsTo`, and where `undoLeadsTo`.
 */
export function announce(message, change, { tone, inverse, afterUndo, leadsTo, undoLeadsTo } = {}) {
  const hasLeft = change.api.signal.aborted;
  const update = (address) => (address ? go(address, { replace: true }) : refresh());

  async function onclick() {
    if (offer.ariaBusy) return;
    offer.ariaBusy = "true";
    try {
      await undo(change, inverse);
      change.isUndone = true;
      await afterUndo?.();
      const updated = update(offer.isConnected && undoLeadsTo);
      toast("Undone.");
      await updated;
    } catch (error) {
      showError(error, offer.isConnected && offer);
    }
    offer.ariaBusy = null;
  }

  const offer = h("button.button.plain.small", { onclick, "aria-keyshortcuts": "Control+Z Meta+Z" }, "Undo");
  const updated = update(!hasLeft && leadsTo);
  toast(message, { tone, buttons: [(change.inHistory || inverse) && !hasLeft && offer] });
  return updated;
}

addEventListener("keydown", (event) => {
  const asked = event.key === "z" && (event.ctrlKey || event.metaKey) && !isTyping(event);
  const offer = area.querySelector("[aria-keyshortcuts]");
  if (asked && offer && !document.querySelector("dialog")) {
    event.preventDefault();
    offer.click();
  }
});
