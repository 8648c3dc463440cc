export const NOTHING = "–";
export const OUT_OF_SCOPE = "Out of scope";

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const classCount = (value) => count(value, "class", "classes");
export const queryCount = (value) => count(value, "query", "queries");
export const exampleCount = (value) => count(value, "example");
export const percent = (share, digits = 1) => (share == null ? NOTHING : `${(100 * share).toFixed(digits)}%`);

/** The difference between two shares, in percentage points. */
export function points(difference) {
  const rounded = Math.round(1000 * difference) / 10;
  return rounded ? `${rounded > 0 ? "+" : "−"}${Math.abs(rounded).toFixed(1)}` : "0.0";
}

export const moment = (timestamp) =>
  new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The start of a text that may be a whole e-mail. */
export function excerpt(text, length = 300) {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

export const numberOrNull = (text) => (text === "" ? null : Number(text));

/** As the server stores names and examples. */
export const cleaned = (text) => text.trim().normalize("NFC");
