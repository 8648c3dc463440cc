// Every change ends here: it is reported, its undo is offered, and the page is brought up to date.

import { latestChange, undo } from "../lib/changes.js";
import { h, isTyping, refresh } from "../lib/dom.js";
import { go } from "../lib/route.js";
import { remedyButton } from "./content.js";
import { toast } from "./toast.js";

let offer = null;

const update = (address) => (address ? go(address, { replace: true }) : refresh());

/**
 * @param message What the change from `commit` did. Its undo goes by these words too.
 * @param change
 * @param {object} [options]
 * @param {string} [options.tone]
 * @param {Function | false} [options.inverse] Undoes it where there is no history. False offers no undo.
 * @param {Function} [options.afterUndo] Runs before the page is brought up to date.
 * @param {string} [options.leadsTo] Where to go, if the change does away with the page.
 * @param {string} [options.undoLeadsTo]
 */
export function announce(message, change, options = {}) {
  const { tone, inverse, afterUndo, leadsTo, undoLeadsTo } = options;
  const isOnPage = !change.api.signal.aborted;
  const canUndo = isOnPage && change === latestChange() && inverse !== false && (change.inHistory || inverse);
  const updated = update(isOnPage && leadsTo);
  offer = canUndo ? undoButton(message, change, { inverse, afterUndo, undoLeadsTo }) : null;
  if (change.isUndoWanted && !offer) toast([message, " That cannot be undone here."], { tone: "warn" });
  else toast(message, { tone, buttons: [offer] });
  if (change.isUndoWanted) offer?.click();
  return updated;
}

function undoButton(message, change, { inverse, afterUndo, undoLeadsTo }) {
  async function onclick() {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await undo(change, inverse);
      change.isUndone = true;
      await afterUndo?.();
      const updated = update(button.isConnected && undoLeadsTo);
      toast(["Undone: ", message]);
      await updated;
    } catch (error) {
      const retry = button.isConnected && error.status !== 409 && !change.isUndone && button;
      toast(["Not undone: ", message, " ", error.message], {
        tone: "bad",
        buttons: [remedyButton(error), retry],
      });
    }
    button.ariaBusy = null;
  }
  const button = h("button.button.plain.small", { onclick, "aria-keyshortcuts": "Control+Z Meta+Z" }, "Undo");
  return button;
}

// From then on, "undo" can only mean the new change, whether it succeeds or not.
addEventListener("write-started", () => offer?.remove());

addEventListener("keydown", (event) => {
  const isAsked = event.key === "z" && (event.ctrlKey || event.metaKey) && !isTyping(event);
  if (!isAsked || document.querySelector("dialog")) return;
  event.preventDefault();
  const change = latestChange();
  if (offer?.isConnected) offer.click();
  else if (change?.isPending && !change.api.signal.aborted) change.isUndoWanted = true;
});
