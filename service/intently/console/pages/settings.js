import { projectPath } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { h } from "../lib/dom.js";
import { classCount, count, numberOrNull } from "../lib/format.js";
import { go } from "../lib/route.js";
import { card, padded, pageHeader } from "../parts/content.js";
import { button, choice, field, form, input, RETRIEVERS, select } from "../parts/controls.js";
import { submitButton, thresholdInput } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { trackEdits } from "../parts/edits.js";
import { toast } from "../parts/toast.js";

export const title = "Settings";

export async function draw({ api, details }) {
  const info = await api.get("info");
  const facts = {
    Model: info.model,
    Encoder: info.encoder,
    Matcher: info.matcher,
    Device: info.device,
    Version: info.version,
  };
  return [
    pageHeader(title, `How the project ${api.project} answers, and what it keeps.`),
    h(
      "div.columns.wide-first",
      card({ title: "Behaviour" }, padded(settingsForm(api, details, info))),
      h(
        "div.stack",
        card(
          { title: "About" },
          h(
            "dl.facts.padded",
            Object.entries(facts).map(([name, value]) => [h("dt", name), h("dd", value)]),
          ),
        ),
        card(
          {
            title: "Delete the project",
            hint: "With its classes, examples, logged queries and trained models.",
          },
          padded(
            h(
              "div.actions",
              button("Delete project…", () => deleteProject(api, details), { look: "plain.danger" }),
            ),
          ),
        ),
      ),
    ),
  ];
}

function settingsForm(api, details, info) {
  const numberInput = (name, min, max, step = 1) =>
    h("input", { name, type: "number", min, max, step, required: true });
  const node = form(
    save,
    h("h3", "Answers"),
    field(
      "Threshold",
      thresholdInput(null, `The model's: ${Number(info.threshold.toFixed(3))}`),
      "Below this confidence a query gets no label. The evaluation helps you to choose it.",
    ),
    field(
      "Retriever",
      select("retriever", RETRIEVERS),
      `How the ${info.shortlist_size} classes that the matcher compares are found.`,
    ),
    choice(
      "Labels overlap",
      { name: "multi_label" },
      "A text may belong to several classes, and each gets a yes or a no of its own.",
    ),
    field("Slope of confidence", numberInput("confidence_slope", 0.2, 3, "any")),
    field(
      "Intercept of confidence",
      numberInput("confidence_intercept", -5, 5, "any"),
      "The evaluation fits both to real queries. With 1 and 0, confidence is the model's own.",
    ),
    h("h3", "Queries"),
    choice("Log unsure queries", { name: "log_queries" }, "They wait in the review inbox."),
    field("Days to keep them", numberInput("log_retention_days", 1, 3650)),
    field(
      "Also log this share of confident answers, in %",
      numberInput("log_sample", 0, 100, "any"),
      "Some mistakes are confident ones, and only a sample shows them.",
    ),
    choice(
      "Mask personal data",
      { name: "log_redact" },
      "Card and account numbers, e-mail addresses and phone numbers, in queries that are logged or uploaded from now on.",
    ),
    h("h3", "History"),
    field(
      "Days of history",
      numberInput("history_days", 0, 3650),
      "How far back changes can be seen and undone. With 0, what is deleted is gone at once.",
    ),
    h("div.actions", submitButton("Save")),
  );
  const conversions = {
    threshold: { read: numberOrNull },
    confidence_slope: { read: Number },
    confidence_intercept: { read: Number },
    log_retention_days: { read: Number },
    log_sample: { read: (typed) => typed / 100, show: (share) => Number((100 * share).toPrecision(12)) },
    history_days: { read: Number },
  };
  const controls = [...node.elements].filter(({ name }) => name);
  const edits = trackEdits(
    details,
    Object.fromEntries(controls.map((control) => [control.name, { control, ...conversions[control.name] }])),
  );

  async function save() {
    const { result } = await commit(api, async (write, current) => {
      const patch = edits.patchOver(current);
      if (!Object.keys(patch).length) return null;
      if (patch.history_days < current.history_days) await confirmShorterHistory(patch.history_days);
      return write("PATCH", projectPath(api.project), patch);
    });
    if (result) edits.reset(result);
    toast(result ? "Saved the settings." : "Nothing was changed.");
  }
  return node;
}

async function confirmShorterHistory(days) {
  const loss = days ? `Changes older than ${count(days, "day")} are` : "The whole history is";
  const question = { title: "Keep less history?", verb: "Keep less", danger: true, submit() {} };
  if (!(await ask(question, h("p", `${loss} deleted for good.`)))) throw new Error("Nothing was saved.");
}

async function deleteProject(api, { name, class_count }) {
  async function submit({ typed }) {
    if (typed.trim() !== name) throw new Error(`Type ${name} to delete it.`);
    await commit(api, (write) => write("DELETE", projectPath(name)));
  }
  const deleted = await ask(
    { title: `Delete ${name}?`, verb: "Delete project", danger: true, submit },
    h(
      "p",
      `Its ${classCount(class_count)} and all else in it will be gone for good. Export it first to keep a copy.`,
    ),
    field("Type its name to confirm", input("typed", { required: true })),
  );
  if (!deleted) return;
  go("#/");
  toast(`Deleted ${name}.`);
}
