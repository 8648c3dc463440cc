import { download, jsonLines } from "../lib/api.js";
import { fill, h, said } from "../lib/dom.js";
import { classCount, count, number } from "../lib/format.js";
import { href } from "../lib/route.js";
import { card, emptyState, errorNotice, padded, pageHeader, progressBar } from "../parts/content.js";
import { button, choice, disclosure, field, input, linkButton, select, valuesOf } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { importPreview } from "../parts/import-preview.js";
import { region } from "../parts/lists.js";
import { showError, toast } from "../parts/toast.js";

export const title = "Import and export";

const DETECT = ["", "Detect"];
const FORMATS = Object.entries({
  csv: "CSV",
  tsv: "TSV",
  xlsx: "Excel",
  jsonl: "JSON Lines",
  json: "JSON",
  rasa: "Rasa YAML",
  rasa_json: "Rasa JSON",
  dialogflow: "Dialogflow ES",
  watson: "Watson JSON",
  watson_csv: "Watson CSV",
  luis: "LUIS",
  clu: "Azure CLU",
  lex: "Lex V2",
});
const EXPORTS = [
  ["json", "Full JSON", "Everything, with descriptions, metadata and settings"],
  ["csv", "CSV", "Texts and labels, for a spreadsheet"],
  ["jsonl", "JSON Lines", "Texts and labels, one on each line"],
  ["rasa", "Rasa YAML", "Training data for a Rasa project"],
];

export async function draw({ api, signal }) {
  const { limits } = await api.get("info");
  const outcome = h("div", { "aria-live": "polite" });
  const chosen = h("strong", "Drop a file here, or choose one");
  let file = null;

  function preview() {
    if (!file) return;
    const [source, query] = [file, valuesOf(options)];
    const shown = region(async () => {
      if (source.size > limits.max_upload_bytes) {
        throw new Error(
          `The file is larger than ${number(limits.max_upload_bytes)} bytes. Split it, or ZIP it.`,
        );
      }
      const body = new Blob([await source.arrayBuffer()]); // a copy, so that what was shown is what is imported
      const report = await api.post("import", body, { ...query, dry_run: true });
      const start = () => runImport(body, { ...query, if_revision: report.revision });
      const format = FORMATS.find(([name]) => name === report.format)?.[1] ?? report.format;
      return importPreview(report, format, () => confirmLosses(report).then((sure) => sure && start()));
    });
    fill(outcome, shown);
  }

  async function runImport(body, query) {
    controls.inert = true;
    const show = (...content) => fill(outcome, h("div.card", content));
    const showProgress = (label, share) => show(padded(h("p", label), progressBar("Import", share)));
    try {
      showProgress("Reading the file…");
      const report = await follow(
        await api.send("POST", "import", { ...query, progress: true }, body),
        showProgress,
      );
      file = null;
      fill(chosen, "Drop another file, or choose one");
      show(imported(report));
      if (signal.aborted) toast(`The import into ${api.project} is done.`);
    } catch (error) {
      if (signal.aborted) showError(error); // the user has gone to another page

      fill(outcome, errorNotice(error, button("Preview again", preview, { look: "plain.small" })));
    }
    controls.inert = false;
    outcome.querySelector("a, button").focus();
  }

  function take([first]) {
    if (!first || controls.inert) return;
    file = first;
    picker.value = ""; // or choosing the same file again, once it is mended, would go unnoticed
    fill(chosen, said(file.name));
    preview();
  }

  const picker = h("input.unseen", {
    type: "file",
    "aria-label": "File to import",
    onchange: () => take(picker.files),
  });
  const zone = h(
    "label.drop-zone",
    picker,
    h("span.empty-icon", icon("upload")),
    chosen,
    h("span.hint", "CSV, Excel, JSON, Rasa, Dialogflow, Watson, LUIS, CLU or Lex. ZIP a folder first."),
  );
  acceptDrops(zone, take, signal);
  const options = h("form.form", { onchange: preview, autocomplete: "off" }, optionFields());
  const controls = padded(zone, options);

  return [
    pageHeader(title, "You see what a file would change before anything is stored."),
    card({ title: "Import" }, controls),
    outcome,
    card(
      { title: "Export" },
      h(
        "div.exports.padded",
        EXPORTS.map((kind) => exportButton(api, kind)),
      ),
    ),
  ];
}

function optionFields() {
  const mode = (value, label, hint) =>
    choice(label, { type: "radio", name: "mode", value, checked: value === "merge" }, hint);
  const text = (label, name, placeholder = "Detect") => field(label, input(name, { placeholder }));
  const blanks = [
    ["skip", "Skip them"],
    ["out_of_scope", "Out of scope"],
    ["above", "Take the label above"],
  ];
  return [
    h(
      "div.fields",
      { role: "radiogroup", "aria-label": "Mode" },
      mode("merge", "Add to the project", "Nothing is removed."),
      mode("replace", "Replace the project", "What the file lacks is removed."),
    ),
    disclosure(
      "Reading options",
      h(
        "div.fields",
        field("Format", select("format", [DETECT, ...FORMATS])),
        text("Text column", "text_column", "Name or number"),
        text("Label column", "label_column", "Name or number"),
        field("Header", select("header", [DETECT, ["true", "The first row"], ["false", "None"]])),
        field("Blank labels", select("blank_labels", blanks)),
        text("Language", "language"),
        text("Sheet", "sheet"),
        text("Delimiter", "delimiter"),
        text("Encoding", "encoding"),
      ),
      choice(
        "Take the project's settings too",
        { name: "settings", value: "true" },
        "From a full JSON export.",
      ),
    ),
  ];
}

/** On the whole window: a file dropped beside the zone would make the browser leave the console. */
function acceptDrops(zone, take, signal) {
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
}

async function confirmLosses({ removed, classes_removed }) {
  if (!removed && !classes_removed) return true;
  return ask(
    { title: "Replace the project?", verb: "Replace", danger: true, submit() {} },
    h("p", `${count(removed, "example")} and ${classCount(classes_removed)} will be removed for good.`),
  );
}

async function follow(response, showProgress) {
  for await (const { stage, done, total, report, error } of jsonLines(response)) {
    if (stage === "done") return report;
    if (stage === "failed") throw new Error(error.detail);
    if (stage === "storing") showProgress("Storing…");
    else showProgress(`Encoded ${number(done)} of ${count(total, "text")}`, total ? done / total : null);
  }
  throw new Error(
    "The connection closed early. The import is stored whole or not at all: preview it to see which.",
  );
}

const imported = ({ added, removed, classes_added }) =>
  emptyState(
    "check",
    "Imported",
    `Added ${count(added, "example")} and ${classCount(classes_added)}` +
      (removed ? `, and removed ${count(removed, "example")}.` : "."),
    linkButton("Try a query now", href("query"), "primary"),
    linkButton("Look for conflicts", href("conflicts")),
  );

const exportButton = (api, [format, name, contents]) =>
  button(h("span", name, h("span.hint", contents)), () => download(api, "export", { format }), {
    glyph: "download",
  });
