import { h } from "../lib/dom.js";
import { classCount, number, numberOrNull } from "../lib/format.js";
import { go } from "../lib/route.js";
import { card, padded, pageHeader } from "../parts/content.js";
import { button, choice, field, form, input, RETRIEVERS, select } from "../parts/controls.js";
import { submitButton, thresholdInput } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { toast } from "../parts/toast.js";

export const title = "Settings";

export async function draw({ api, details }) {
  const info = await api.get("info");
  const facts = {
    Model: info.model,
    Encoder: info.encoder,
    Matcher: info.matcher,
    Device: info.device,
    Revision: number(info.revision),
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
  async function save({ threshold, retriever, log_queries, days }) {
    await api.configure({
      threshold: numberOrNull(threshold),
      retriever,
      log_queries: Boolean(log_queries),
      log_retention_days: Number(days),
    });
    toast("Saved the settings.");
  }
  const days = { name: "days", type: "number", min: 1, max: 3650, required: true };
  return form(
    save,
    field(
      "Threshold",
      thresholdInput(details.threshold, `The model's: ${Number(info.threshold.toFixed(3))}`),
      "Below this confidence a query gets no label. The evaluation helps you to choose it.",
    ),
    field(
      "Retriever",
      select("retriever", RETRIEVERS, { value: details.retriever }),
      `How the ${info.shortlist_size} classes that the matcher compares are found.`,
    ),
    choice(
      "Log unsure queries",
      { name: "log_queries", checked: details.log_queries },
      "They are stored as users wrote them, for the review inbox.",
    ),
    field("Days to keep them", h("input", { ...days, value: details.log_retention_days })),
    h("div.actions", submitButton("Save")),
  );
}

async function deleteProject(api, { name, class_count }) {
  async function submit({ typed }) {
    if (typed.trim() !== name) throw new Error(`Type ${name} to delete it.`);
    await api.destroy();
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
