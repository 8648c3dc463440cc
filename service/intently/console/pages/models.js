import { download, everyItem } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { h, refresh } from "../lib/dom.js";
import { moment, numberOrNull } from "../lib/format.js";
import { outdated } from "../lib/problems.js";
import { announce } from "../parts/announce.js";
import { compareCard } from "../parts/compare.js";
import { badge, card, pageHeader, table } from "../parts/content.js";
import { button, choice, disclosure, field, iconButton, select } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { isLive, jobBadge, jobCard, jobName, jobOutcome } from "../parts/job.js";
import { localList, region } from "../parts/lists.js";
import { testSetSelect } from "../parts/test-set.js";
import { toast } from "../parts/toast.js";

export const title = "Models";

const KINDS = {
  built_in: "Built in",
  configured: "From a folder",
  uploaded: "Uploaded",
  retrained: "Retrained",
};
const JOB_COLUMNS = [
  ["Job", jobName, "label"],
  ["Status", jobBadge],
  ["Why", jobOutcome, "main"],
  ["Started", ({ created_at }) => moment(created_at), "number"],
];

const modelPath = (id, action) => `admin/models/${encodeURIComponent(id)}/${action}`;

export async function draw({ api }) {
  await api.get("admin/jobs", { limit: 0 }); // a key that is too narrow learns so before it is offered buttons
  const content = region(async () => {
    // Jobs first: one that ended between the two requests must not hide behind an older list of models.
    const { items: jobs } = await api.get("admin/jobs");
    const [models, testSet] = await Promise.all([
      everyItem("admin/models", { project: api.project }),
      testSetSelect(api),
    ]);
    const featured = jobs.some(isLive) ? jobs.filter(isLive) : jobs.slice(0, 1);
    const earlier = jobs.filter((job) => !featured.includes(job));
    return h(
      "div.stack",
      featured.map((job) => jobCard(api, job)),
      modelsCard(api, models),
      models.length > 1 && compareCard(api, models, testSet),
      earlier.length > 0 &&
        card(
          { title: "Earlier jobs" },
          localList(earlier, 5, (rows) => table(JOB_COLUMNS, rows, "stacking")),
        ),
    );
  });
  const lead = "New examples count at once. Retraining also fits the model to your wording.";
  return [
    pageHeader(
      title,
      lead,
      button("Upload", () => upload(api).then(refresh), { glyph: "upload" }),
      button("Retrain", () => retrain(api).then(refresh), { look: "primary" }),
    ),
    content,
  ];
}

function modelsCard(api, models) {
  const active = models.find((model) => model.active);
  const previous = models.find((model) => model.previous);
  const switchTo = (write, id) => write("POST", modelPath(id, "activate"));

  async function activate({ id }) {
    const change = await commit(api, (write, { model }) => {
      if (active && model !== active.id) throw outdated(`Someone has switched to ${model} meanwhile.`);
      return switchTo(write, id);
    });
    const isJob = change.result.kind === "activate";
    const message = isJob
      ? `Switching to ${id}, once the examples are encoded for it.`
      : `${id} answers now.`;
    await announce(message, change, { inverse: !isJob && active && ((write) => switchTo(write, active.id)) });
  }

  const tools = (model) =>
    h(
      "span.tool-group",
      !model.active &&
        button("Activate", () => activate(model), {
          look: "plain.small",
          "aria-label": `Activate ${model.id}`,
        }),
      iconButton("download", `Download ${model.id}`, () => download(api, modelPath(model.id, "archive"))),
    );
  const columns = [
    [
      "Model",
      (model) =>
        h(
          "span.actions",
          h("strong", model.id),
          model.active && badge("Active", "good"),
          model.previous && badge("Previous"),
        ),
      "main",
    ],
    ["Source", ({ kind, base }) => KINDS[kind] + (base ? ` from ${base}` : ""), "aside"],
    ["Created", ({ created_at }) => created_at && moment(created_at), "aside"],
    ["Actions", tools, "tools"],
  ];
  const rollBack =
    previous &&
    button("Roll back", () => activate(previous), { look: "plain.small", title: `To ${previous.id}` });
  return card(
    {
      title: "This project's models",
      hint: "The active one answers. Switching loses nothing.",
      actions: rollBack,
    },
    localList(models, 10, (rows) => table(columns, rows, "stacking")),
  );
}

function retrain(api) {
  async function submit({ steps, seed, activate, queries }) {
    const options = { steps: numberOrNull(steps), seed: Number(seed), activate: Boolean(activate) };
    options.use_queries = JSON.parse(queries);
    // The server would answer with the job that is under way, whatever its options.
    await commit(api, async (write) => {
      const [latest] = (await api.get("admin/jobs", { limit: 1 })).items;
      const job = latest && isLive(latest) ? latest : await write("POST", "admin/retrain", options);
      if (job === latest || Object.entries(options).some(([name, value]) => job.options[name] !== value)) {
        throw outdated(
          `${jobName(job)} is under way, so no other was started. Wait for it, or stop it first.`,
        );
      }
    });
  }
  return ask(
    { title: "Retrain on this project", verb: "Start", submit },
    h("p", "The new model is compared with the active one on examples that are held out of training."),
    choice(
      "Switch to it if it is no worse",
      { name: "activate", checked: true },
      "You can always roll back.",
    ),
    field(
      "Also learn from",
      select("queries", [
        ["null", "Uploaded queries"],
        ["true", "Uploaded and logged queries"],
        ["false", "No unlabelled queries"],
      ]),
      "The labels that it guesses for them are never stored or shown.",
    ),
    disclosure(
      "Options",
      h(
        "div.fields",
        field("Steps", h("input", { name: "steps", type: "number", min: 1, placeholder: "The recipe's" })),
        field("Seed", h("input", { name: "seed", type: "number", min: 0, value: 0 })),
      ),
    ),
  );
}

function upload(api) {
  async function submit({ archive }, signal) {
    await api.details(); // an upload would make a deleted project again
    const { id } = await (await api.send("POST", "admin/models", { body: archive, signal })).json();
    toast(`Stored ${id}. Activate it when you are ready.`);
  }
  return ask(
    { title: "Upload a model", verb: "Upload", abortable: true, submit },
    field(
      "Archive",
      h("input", { name: "archive", type: "file", accept: ".zip", required: true }),
      "A ZIP that was downloaded from this page, here or on another server.",
    ),
  );
}
