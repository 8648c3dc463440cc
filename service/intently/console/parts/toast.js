// The message bar. It has its own row of the layout, so it never covers a control.

import { h } from "../lib/dom.js";
import { remedyButton } from "./content.js";
import { icon } from "./icons.js";

const SECONDS_SHOWN = 6;
const GLYPHS = { good: "check", warn: "info", bad: "conflicts" };
const area = document.getElementById("toasts");
let shownAt = null;

export function closeToast() {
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
    h(
      "button.button.quiet.square",
      { onclick: closeToast, "aria-label": "Close the message" },
      icon("close"),
    ),
  );
  closeToast();
  area.append(node);
  shownAt = location.hash;
  if (tone === "good" && !buttons.some(Boolean))
    setTimeout(() => node.isConnected && closeToast(), 1000 * SECONDS_SHOWN);
}

export const showError = (error) => toast(error.message, { tone: "bad", buttons: [remedyButton(error)] });

export function closeToastOfOtherPage() {
  if (shownAt !== location.hash) closeToast();
}
