// Choosing a file, saying how to read it, and following its upload.

import { fill, h, reveal, said } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { jsonLines } from "../lib/json.js";
import { Problem } from "../lib/problems.js";
import { errorNotice, padded, progressBar } from "./content.js";
import { button, disclosure, field, input, select } from "./controls.js";
import { icon } from "./icons.js";

const INVITATION = "Drop a file here, or choose one";
const CHOICES_SHOWN = 12;
const DETECT = ["", "Detect"];

export const FORMATS = {
  csv: "CSV",
  tsv: "TSV",
  xlsx: "Excel",
  xls: "Excel 97–2003",
  ods: "OpenDocument",
  jsonl: "JSON Lines",
  json: "JSON",
  rasa: "Rasa YAML",
  rasa_json: "Rasa JSON",
  rasa_markdown: "Rasa Markdown",
  dialogflow: "Dialogflow ES",
  dialogflow_cx: "Dialogflow CX",
  watson: "Watson JSON",
  watson_csv: "Watson CSV",
  luis: "LUIS",
  clu: "Azure CLU",
  lu: "Bot Framework .lu",
  lex: "Lex V2",
  alexa: "Alexa",
  fasttext: "fastText",
  nlpjs: "NLP.js",
  snips: "Snips",
  botpress: "Botpress",
  tools: "OpenAI, Anthropic or MCP tools",
  parquet: "Parquet",
  folders: "A folder for each class",
  prodigy: "Prodigy",
  spacy: "spaCy",
  doccano: "doccano",
  label_studio: "Label Studio",
  chat: "Chat messages",
  semantic_router: "semantic-router",
};

/** Each has a label, and either its choices or a placeholder. */
const READING_OPTIONS = {
  format: ["Format", [DETECT, ...Object.entries(FORMATS)]],
  layout: [
    "Layout",
    [
      ["", "An example in each row"],
      ["columns", "A class in each column"],
    ],
  ],
  text_column: ["Text column", "Name or number"],
  label_column: ["Label column", "Name or number"],
  subject_column: ["Subject column", "Name or number"],
  label_separator: ["Label separator", "Such as ; or none"],
  header: ["Header", [DETECT, ["true", "The first row"], ["false", "None"]]],
  blank_labels: [
    "Blank labels",
    [
      ["", "Skip them"],
      ["out_of_scope", "Out of scope"],
      ["above", "Take the label above"],
    ],
  ],
  out_of_scope_label: [
    "The label “out of scope”",
    [
      ["", "Ask"],
      ["out_of_scope", "Texts that get no label"],
      ["class", "A class like any other"],
    ],
  ],
  language: ["Language", "Detect"],
  sheet: ["Sheet", "Detect"],
  delimiter: ["Delimiter", "Detect"],
  encoding: ["Encoding", "UTF-8 or UTF-16"],
};

const ENCODINGS = {
  cp1252: "Western European",
  cp1250: "Central European",
  cp1251: "Cyrillic",
  shift_jis: "Japanese",
  gb18030: "Chinese",
};

/**
 * `reset()` clears them. `notice(error)` words an error by the fields' labels, and offers its choices.
 * `choices(option, values)` gives a button for each value.
 */
export function readingOptions(names = Object.keys(READING_OPTIONS)) {
  const controls = names.map((name) => {
    const [, choices] = READING_OPTIONS[name];
    return Array.isArray(choices) ? select(name, choices) : input(name, { placeholder: choices });
  });
  const fields = controls.map((control) => field(READING_OPTIONS[control.name][0], control));
  const node = disclosure("Reading options", h("div.fields", fields));
  node.reset = () => {
    for (const control of controls) control.value = "";
    for (const box of node.querySelectorAll("input:checked")) box.checked = false;
  };
  node.choices = (name, values) => {
    const control = controls.find((candidate) => candidate.name === name);
    function choose(value) {
      control.value = value;
      control.dispatchEvent(new Event("change", { bubbles: true }));
    }
    return (control ? values.slice(0, CHOICES_SHOWN) : []).map((value) =>
      button(h("span", choiceLabel(name, value)), () => choose(value), { look: "plain.small" }),
    );
  };
  node.notice = (error, ...actions) => {
    const { option, choices = [] } = error.facts ?? {};
    const message = inFieldsWords(error.message);
    if (names.includes(option) || message !== error.message) node.open = true;
    const offers = node.choices(option, choices);
    return errorNotice({ ...error, message }, offers.length ? h("div.actions", offers) : actions);
  };
  return node;
}

function choiceLabel(option, value) {
  const choices = option === "encoding" ? Object.entries(ENCODINGS) : READING_OPTIONS[option][1];
  return (Array.isArray(choices) && choices.find(([one]) => one === value)?.[1]) || value;
}

/** A plain word names an option only after "the option" or before "=". Quoted text is the user's own. */
export function inFieldsWords(message) {
  const mention = /(?<!\w)'[^']*'|"[^"]*"|(the options? )?\b([a-z_]+)\b(?:=(\w+))?/gi;
  return message.replace(mention, (whole, lead, name, value) => {
    if (!Object.hasOwn(READING_OPTIONS, name) || !(lead || value || name.includes("_"))) return whole;
    return `${lead ?? ""}“${READING_OPTIONS[name][0]}${value ? `: ${choiceLabel(name, value)}` : ""}”`;
  });
}

/** `name(file)` shows the chosen file, or with null invites another. */
export function dropZone({ label, hint, signal }, onFile) {
  const chosen = h("strong", INVITATION);
  function take([file]) {
    if (!file || zone.closest("[inert]")) return;
    picker.value = ""; // or choosing the same file again, once it is corrected, would go unnoticed
    zone.name(file);
    onFile(file);
  }
  const picker = h("input.unseen", { type: "file", "aria-label": label, onchange: () => take(picker.files) });
  const zone = h(
    "label.drop-zone",
    picker,
    h("span.empty-icon", icon("upload")),
    chosen,
    h("span.hint", hint),
  );
  zone.name = (file) => fill(chosen, file ? said(file.name) : INVITATION);

  // On the whole window: a file dropped beside the zone would make the browser leave the console.
  const listen = (type, isOver, action) =>
    addEventListener(
      type,
      (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        zone.classList.toggle("over", isOver);
        action?.(event.dataTransfer.files);
      },
      { signal },
    );
  listen("dragover", true);
  listen("dragleave", false);
  listen("drop", false, take);
  return zone;
}

/** A copy, so that what is sent stays what was chosen even if the file is saved again. */
export async function contentOf(file, { max_upload_bytes: limit }) {
  if (file.size > limit) throw new Problem({ status: 413, code: "body_too_large", limit });
  return new Blob([await file.arrayBuffer()]);
}

/** Sends a file, with its progress and Cancel in `place`. Resolves to the report, or to null if cancelled. */
export async function upload(api, path, body, query, place) {
  const cancelled = new AbortController();
  const [stage, bar] = [h("span", "Reading the file…"), progressBar("Upload")];
  const cancel = button("Cancel", () => cancelled.abort(), { look: "plain.small" });
  fill(place, reveal(h("div.card", padded(h("div.toolbar", stage, cancel), bar))));
  try {
    const options = { ...query, progress: true, cancel_on_disconnect: true };
    const response = await api.send("POST", path, { body, query: options, signal: cancelled.signal });
    for await (const event of jsonLines(response)) {
      if (event.stage === "done") return event.report;
      if (event.stage === "failed") throw new Problem(event.error);
      cancel.disabled = event.stage === "storing"; // it would race with the commit
      stage.textContent = cancel.disabled
        ? "Storing…"
        : `Read ${number(event.done)} of ${count(event.total, "text")}`;
      if (event.total) bar.value = event.done / event.total;
    }
  } catch (error) {
    if (cancelled.signal.aborted) return null;
    if (error instanceof Problem) throw error;
  }
  throw new Error("The connection closed early. The file is stored whole or not at all: look to see which.");
}
