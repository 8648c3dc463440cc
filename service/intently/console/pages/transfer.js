import { download } from "../lib/api.js";
import { fill, h, reveal, said } from "../lib/dom.js";
import { classCount, exampleCount } from "../lib/format.js";
import { href } from "../lib/route.js";
import { announce } from "../parts/announce.js";
import { card, emptyState, errorNotice, notice, padded, pageHeader, progressBar } from "../parts/content.js";
import { button, choice, linkButton, valuesOf } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { importPreview, overwritten } from "../parts/import-preview.js";
import { preview } from "../parts/preview.js";
import { showError } from "../parts/toast.js";
import { contentOf, dropZone, FORMATS, readingOptions, upload } from "../parts/upload.js";

export const title = "Import and export";

const EXPORTS = [
  ["json", "Full JSON", "Everything, with descriptions, metadata and settings"],
  ["csv", "CSV", "Texts and labels, for a spreadsheet"],
  ["jsonl", "JSON Lines", "Texts and labels, one on each line"],
  ["rasa", "Rasa YAML", "Training data for a Rasa project"],
];

export async function draw({ api }) {
  const { limits } = await api.get("info");
  const outcome = h("div.stack", { "aria-live": "polite" });
  let file = null;

  let latest = 0;

  async function showPreview() {
    if (!file) return;
    const turn = ++latest;
    fill(
      outcome,
      h("div.card", { "aria-busy": true }, padded(h("p", "Reading the file…"), progressBar("Preview"))),
    );
    const content = await previewOf(file, valuesOf(options)).catch(fileProblem);
    if (turn === latest) fill(outcome, reveal(content));
  }

  const fileProblem = (error) =>
    reading.notice(
      error,
      error.code === "no_labels"
        ? linkButton("Upload it as queries", href("queries"), "plain.small")
        : button("Try again", showPreview, { look: "plain.small" }),
    );

  async function previewOf(source, query) {
    const body = await contentOf(source, limits);
    const { node, confirm } = await preview(api, {
      needsHistory: true,
      rehearse: () => api.post("import", body, { ...query, dry_run: true }),
      isPartial: () => true, // it lists a few examples of each class
      draw(report, { history_days }) {
        const start = async () => (await confirmLosses(report, history_days > 0)) && runImport();
        const meanings = reading.choices("out_of_scope_label", ["out_of_scope", "class"]);
        return importPreview(report, FORMATS[report.format] ?? report.format, start, meanings);
      },
      async apply(write) {
        const report = await upload(api, "import", body, { ...query, if_revision: write.revision }, outcome);
        if (report) write.revision = report.revision;
        return report;
      },
    });

    async function runImport() {
      controls.inert = true;
      try {
        const change = await confirm();
        if (change.result) finish(source, change);
        else fill(outcome, reveal(notice("neutral", "The import was cancelled.")), node);
      } catch (error) {
        if (api.signal.aborted) showError(error); // the user has gone to another page
        fill(outcome, errorNotice(error), node);
      }
      controls.inert = false;
    }
    return node;
  }

  function finish({ name }, change) {
    file = null;
    zone.name(null);
    options.reset();
    const done = h("div.card", imported(change.result));
    fill(outcome, reveal(done));
    announce(["Imported ", said(name), ` into ${api.project}.`], change, { afterUndo: () => done.remove() });
  }

  function take(chosen) {
    if (file) reading.reset(); // they were for the last file
    file = chosen;
    showPreview();
  }

  const hint = "A spreadsheet, JSON, Parquet, or the export of another tool. ZIP a folder first.";
  const zone = dropZone({ label: "File to import", hint, signal: api.signal }, take);
  const reading = readingOptions();
  reading.append(
    choice(
      "Take the project's settings too",
      { name: "settings", value: "true" },
      "From a full JSON export.",
    ),
  );
  const options = h("form.form", { onchange: showPreview, autocomplete: "off" }, modes(), reading);
  const controls = padded(zone, options);

  return [
    pageHeader(title, "You see what a file would change before anything is stored."),
    card({ title: "Import" }, controls),
    outcome,
    card(
      { title: "Export" },
      h(
        "div.exports.padded",
        EXPORTS.map(([format, name, contents]) => exportButton(api, format, name, contents)),
      ),
    ),
  ];
}

function modes() {
  const mode = (value, label, hint) =>
    choice(label, { type: "radio", name: "mode", value, checked: value === "merge" }, hint);
  return h(
    "div.fields",
    { role: "radiogroup", "aria-label": "Mode" },
    mode("merge", "Add to the project", "Nothing is removed."),
    mode("replace", "Replace the project", "What the file lacks is removed."),
  );
}

async function confirmLosses(report, hasHistory) {
  const { removed, classes_removed, fields_overwritten } = report;
  if (!removed && !classes_removed && !fields_overwritten) return true;
  const fields = fields_overwritten ? `, and ${overwritten(report)} overwritten` : "";
  const losses = `${exampleCount(removed)} and ${classCount(classes_removed)} will be removed${fields}`;
  return ask(
    { title: "Replace the project?", verb: "Replace", danger: true, submit() {} },
    h("p", losses, hasHistory ? ". The History page can bring them back." : " for good."),
  );
}

const imported = ({ added, removed, classes_added }) =>
  emptyState(
    "check",
    "Imported",
    `Added ${exampleCount(added)} and ${classCount(classes_added)}` +
      (removed ? `, and removed ${exampleCount(removed)}.` : "."),
    linkButton("Try a query now", href("query"), "primary"),
    linkButton("Look for conflicts", href("conflicts")),
  );

const exportButton = (api, format, name, contents) =>
  button(h("span", name, h("span.hint", contents)), () => download(api, "export", { format }), {
    glyph: "download",
  });
