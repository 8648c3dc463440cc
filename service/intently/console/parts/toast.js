import { h, isTyping } from "../lib/dom.js";
import { icon } from "./icons.js";

const SECONDS_SHOWN = 6;
const area = document.getElementById("toasts");
let undoLast = null;

/** One at a time. An error, or one that offers an undo, stays until it is closed or replaced. */
export function toast(message, { undo, failed = false } = {}) {
  const close = () => {
    if (!node.isConnected) return;
    if (node.contains(document.activeElement)) document.querySelector("main").focus({ preventScroll: true });
    node.remove();
    undoLast = null;
  };
  const takeBack = () => {
    close();
    undo().then(() => toast("Undone."), showError);
  };
  const node = h(
    "div.toast",
    { role: failed ? "alert" : null },
    icon(failed ? "conflicts" : "check"),
    h("p", message),
    undo && h("button", { onclick: takeBack, "aria-keyshortcuts": "Control+Z Meta+Z" }, "Undo"),
    h("button", { onclick: close, "aria-label": "Close the message" }, icon("close")),
  );
  area.replaceChildren(node);
  undoLast = undo && takeBack;
  if (!undo && !failed) setTimeout(close, 1000 * SECONDS_SHOWN);
}

export const showError = (error) => toast(error.message, { failed: true });

addEventListener("keydown", (event) => {
  const asked = event.key === "z" && (event.ctrlKey || event.metaKey) && !isTyping(event);
  if (asked && undoLast && !document.querySelector("dialog")) {
    event.preventDefault();
    undoLast();
  }
});
