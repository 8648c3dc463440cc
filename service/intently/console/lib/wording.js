// The console's names for what the API calls by its fields, and the server's sentences in those names.

import { excerpt, percent } from "./format.js";

const FIELD_NAMES = {
  name: "Name",
  description: "Description",
  metadata: "Metadata",
  group: "Group",
  pattern: "Patterns",
  patterns: "Patterns",
  text: "Text",
  texts: "Examples",
  examples: "Examples",
  containing: "Text",
  threshold: "Threshold",
  retriever: "Retriever",
  multi_label: "Labels overlap",
  out_of_scope_share: "Share of queries out of scope",
  confidence_slope: "Slope of confidence",
  confidence_intercept: "Intercept of confidence",
  model: "Model",
  log_queries: "Log unsure queries",
  log_retention_days: "Days to keep queries",
  log_sample: "Share of confident answers logged",
  log_redact: "Mask personal data",
  history_days: "Days of history",
};
const SHARES = ["log_sample", "out_of_scope_share"];

export const fieldName = (field) => FIELD_NAMES[field] ?? field.replaceAll("_", " ");

/** The value of a setting or of a class's field. Only metadata, which is JSON, shows as JSON. */
export function fieldValue(field, value) {
  if (value === null) return "none";
  if (field === "metadata") return excerpt(JSON.stringify(value), 200);
  if (SHARES.includes(field)) return percent(value);
  if (typeof value === "boolean") return value ? "on" : "off";
  if (typeof value === "number") return String(Number(value.toPrecision(4)));
  return excerpt([value].flat().join("   "), 200) || "none";
}

const PHRASES = {
  " max_examples raises that.": "",
  "go to POST /queries": "belong under Find intents",
  "The option `settings` takes them":
    "Tick “Take the project's settings too” under Reading options to take them",
  "Only the `json` export": "Only a full JSON export",
};

/** Quoted text is the user's own, and stays. */
export function inPlainWords(sentence) {
  const phrased = Object.entries(PHRASES).reduce((text, [api, plain]) => text.replace(api, plain), sentence);
  return phrased.replace(/(?<!\w)'[^']*'|"[^"]*"|\b[a-z]+(?:_[a-z]+)+\b/g, (word) =>
    Object.hasOwn(FIELD_NAMES, word) ? `“${FIELD_NAMES[word]}”` : word,
  );
}
