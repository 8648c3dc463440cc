import { projectPath } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { h, live } from "../lib/dom.js";
import { classCount, count, exampleCount, numberOrNull } from "../lib/format.js";
import { go } from "../lib/route.js";
import { fieldName } from "../lib/wording.js";
import { announce } from "../parts/announce.js";
import { card, padded, pageHeader } from "../parts/content.js";
import {
  button,
  choice,
  field,
  form,
  input,
  RETRIEVERS,
  select,
  submitButton,
  thresholdInput,
} from "../parts/controls.js";
import { trackEdits } from "../parts/edits.js";
import { guaranteeStatusCard } from "../parts/guarantee.js";
import { confirmPreview } from "../parts/preview.js";
import { toast } from "../parts/toast.js";

export const title = "Settings";

const IN_PERCENT = {
  read: (typed) => (typed === "" ? null : typed / 100),
  show: (share) => share && Number((100 * share).toPrecision(12)),
};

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
        guaranteeStatusCard(api, details),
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
              button("Delete project…", () => deleteProject(api), { look: "plain.danger" }),
            ),
          ),
        ),
      ),
    ),
  ];
}

function settingsForm(api, details, info) {
  const numberInput = (name, min, max, step = "1") =>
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
    field(
      "Share of queries out of scope, in %",
      h("input", {
        name: "out_of_scope_share",
        type: "number",
        min: 0,
        max: 90,
        step: "any",
        placeholder: "The model's assumption",
      }),
      "How many of your queries fit no class. Examples cannot show that, and confidence depends on it.",
    ),
    field("Slope of confidence", numberInput("confidence_slope", 0.2, 3, "any")),
    field(
      "Intercept of confidence",
      numberInput("confidence_intercept", -5, 5, "any"),
      "A guarantee fits both to real queries. With 1 and 0, confidence is the model's own.",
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
    log_sample: IN_PERCENT,
    out_of_scope_share: IN_PERCENT,
    history_days: { read: Number },
  };
  const controls = [...node.elements].filter(({ name }) => name);
  const edits = trackEdits(
    details,
    Object.fromEntries(controls.map((control) => [control.name, { control, ...conversions[control.name] }])),
  );

  async function save() {
    let before = {};
    function attempt(write, current) {
      const patch = edits.patchOver(current);
      before = Object.fromEntries(Object.keys(patch).map((name) => [name, current[name]]));
      return Object.keys(patch).length ? write("PATCH", projectPath(api.project), patch) : null;
    }
    const current = await api.details();
    const { history_days: days } = edits.patchOver(current);
    const change = await (days < current.history_days
      ? confirmShorterHistory(api, days, async (write) => attempt(write, await api.details()))
      : commit(api, attempt));
    if (!change) throw new Error("Nothing was saved.");
    if (!change.result) return toast("Nothing was changed.");
    edits.reset(change.result);
    const inverse =
      !("history_days" in before) && ((write) => write("PATCH", projectPath(api.project), before));
    await announce(`Saved “${Object.keys(before).map(fieldName).join("”, “")}”.`, change, { inverse });
  }
  return live(node, async () => edits.follow(await api.details()));
}

function confirmShorterHistory(api, days, apply) {
  const loss = days ? `Changes older than ${count(days, "day")} are` : "The whole history is";
  const draw = () => h("p", `${loss} deleted for good.`);
  return confirmPreview(api, {
    title: "Keep less history?",
    verb: "Keep less",
    rehearse: () => ({}),
    draw,
    apply,
  });
}

async function deleteProject(api) {
  const name = api.project;
  const deleted = await confirmPreview(
    api,
    {
      title: `Delete ${name}?`,
      verb: "Delete project",
      rehearse: async ({ class_count }) => ({
        class_count,
        examples: (await api.get("examples", { limit: 0 })).total,
      }),
      draw: ({ class_count, examples }) =>
        h(
          "p",
          `Its ${classCount(class_count)}, ${exampleCount(examples)} and all else in it will be gone for good. Export it first to keep a copy.`,
        ),
      check({ typed }) {
        if (typed.trim() !== name) throw new Error(`Type ${name} to delete it.`);
      },
      apply: (write) => write("DELETE", projectPath(name)),
    },
    field("Type its name to confirm", input("typed", { required: true })),
  );
  if (!deleted) return;
  go("#/");
  toast(`Deleted ${name}.`);
}
