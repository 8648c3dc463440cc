// After an action the list moves, so the second half of a double click would land on the next row. It is
// dropped here, before any control sees it. A control that is meant to be pressed in a row has `data-repeats`.

const MILLISECONDS = 500;
const PIXELS = 6;
const ACTS = ":is(button, a, [role=option]):not([data-repeats])";

let last = null;
let isSecondClick = false;

const isRecent = (event) => last !== null && event.timeStamp - last.timeStamp < MILLISECONDS;

function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function onMouseDown(event) {
  const isNear = last !== null && Math.hypot(event.x - last.x, event.y - last.y) < PIXELS;
  isSecondClick = isNear && (event.detail > 1 || isRecent(event));
  if (isSecondClick)
    drop(event); // or it would move the focus
  else last = event.target.closest(ACTS) ? event : null;
}

function onKeyDown(event) {
  if (event.repeat && shortcutFor(event)) return drop(event); // held down; a quick typist's second press counts
  const acts = ["Enter", " "].includes(event.key) && event.target.closest(ACTS);
  if (acts && last?.key === event.key && (event.repeat || isRecent(event))) drop(event);
  else last = acts ? event : null;
}

/** The control that names a plain key in its `aria-keyshortcuts`. */
export function shortcutFor({ key, target, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey || target.closest("input, textarea, select, dialog")) return null;
  const controls = [...document.querySelectorAll("button")].filter((control) => control.closest("main"));
  return controls.find((control) => control.ariaKeyShortcuts === key.toUpperCase());
}

export function ignoreDoublePresses() {
  addEventListener("mousedown", onMouseDown, true);
  addEventListener("click", (event) => isSecondClick && event.detail > 0 && drop(event), true);
  addEventListener("keydown", onKeyDown, true);
  addEventListener("input", () => (last = null), true);
}
