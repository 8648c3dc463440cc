import { fill, h, refresh } from "../lib/dom.js";
import { count, moment, percent } from "../lib/format.js";
import { inPlainWords } from "../lib/wording.js";
import { badge, card, figures, meter, notice, padded, progressBar, table } from "./content.js";
import { button, disclosure } from "./controls.js";
import { ask } from "./dialog.js";

const POLL_MILLISECONDS = 700;

export const isLive = ({ status }) => status === "queued" || status === "running";

export function jobBadge({ status, activated, metrics }) {
  if (activated) return badge("Activated", "good");
  if (status === "succeeded")
    return metrics?.accepted === false ? badge("Declined", "warn") : badge("Stored");
  return (
    { queued: badge("Queued"), running: badge("Running", "accent"), failed: badge("Failed", "bad") }[
      status
    ] ?? badge("Cancelled")
  );
}

export const jobName = ({ kind, id }) => `${kind === "retrain" ? "Retrain" : "Switch"} ${id}`;

export const jobOutcome = ({ error, message, metrics }) =>
  inPlainWords(error ?? metrics?.reason ?? message ?? "");

export const jobCard = (api, job) => (isLive(job) ? liveJob(api, job) : endedJob(job));

/** Follows the job for as long as the card is on the page. */
function liveJob(api, job) {
  const [stage, share, remark, bar] = [
    h("span", { role: "status" }),
    h("span"),
    h("div"),
    progressBar(jobName(job)),
  ];
  let remarked;

  function show({ status, progress, stage: doing, message }, problem) {
    const text = doing ?? (status === "queued" ? "waiting to start" : "starting");
    if (stage.textContent !== text) stage.textContent = text;
    share.textContent = percent(progress, 0);
    bar.value = progress;
    const latest = problem ?? message;
    if (latest !== remarked) fill(remark, latest && notice("warn", latest));
    remarked = latest;
  }

  async function poll() {
    if (!node.isConnected) return;
    try {
      job = await api.get(`admin/jobs/${job.id}`);
      if (!isLive(job)) return void refresh();
      show(job);
    } catch (error) {
      show(job, error.message); // a restarting server comes back, and the job with it
    }
    setTimeout(poll, POLL_MILLISECONDS);
  }

  const cancel = () =>
    ask(
      {
        title: "Stop this job?",
        verb: "Stop it",
        danger: true,
        submit: () => api.send("DELETE", `admin/jobs/${job.id}`),
      },
      h("p", "Its work so far is lost. The active model stays as it is."),
    );
  const node = card(
    {
      title: jobName(job),
      hint: "The project keeps answering meanwhile.",
      actions: button("Stop", cancel, { look: "plain.small" }),
    },
    padded(h("div.progress-label", stage, share), bar, remark),
  );
  show(job);
  setTimeout(poll, POLL_MILLISECONDS);
  return node;
}

function endedJob(job) {
  const { before, after, held_out, seconds = {} } = job.metrics ?? {};
  const outcome = jobOutcome(job);
  return card(
    { title: jobName(job), hint: moment(job.finished_at ?? job.created_at), actions: jobBadge(job) },
    before &&
      after &&
      figures(
        ["Accuracy", `${percent(before.accuracy)} → ${percent(after.accuracy)}`, "active → retrained"],
        ["Log loss", `${before.log_loss.toFixed(3)} → ${after.log_loss.toFixed(3)}`, "lower is better"],
        ["Judged on", count(held_out, "example"), "held out of training"],
      ),
    outcome && h("footer", job.error ? notice("bad", outcome) : h("p", outcome)),
    stageTimes(Object.entries(seconds)),
  );
}

function stageTimes(stages) {
  if (!stages.length) return null;
  const total = stages.reduce((sum, [, seconds]) => sum + seconds, 0);
  const columns = [
    ["Stage", ([stage]) => stage, "label"],
    ["Share", ([, seconds]) => meter(seconds / total), "aside"],
    ["Seconds", ([, seconds]) => seconds.toFixed(1), "number"],
  ];
  return h("footer", disclosure(`It took ${total.toFixed(0)} seconds`, table(columns, stages)));
}
