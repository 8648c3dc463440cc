// A write that is shown first. It does what was shown, or nothing: then the user gets a new preview.

import { commit } from "../lib/changes.js";
import { fill, h } from "../lib/dom.js";
import { outdated } from "../lib/problems.js";
import { notice } from "./content.js";
import { ask } from "./dialog.js";

// The server's answers when a plan is outdated by something that the project's revision does not count.
const OUTDATED_CODES = ["preview_outdated", "source_erased", "history_expired"];
const CHANGED = "Nothing was done, since something has changed meanwhile. This is what would happen now.";
const FINAL = "This project keeps no history, so this is final.";

/**
 * @typedef {object} Previewable
 * @property {(details: any) => any} rehearse Gives the plan, and changes nothing.
 * @property {(plan: any, details: any) => any} draw
 * @property {(write: any, plan: any) => any} apply Makes the change, as an attempt of `commit` does.
 * @property {(plan: any) => boolean} [isPartial] The plan leaves things out, so an equal one proves nothing.
 * @property {boolean} [needsHistory] Only the history can take it back.
 */

/** @param {Previewable} previewable */
export async function preview(api, previewable) {
  const { rehearse, draw, apply, isPartial, needsHistory } = previewable;
  const node = h("div.stack");
  let shown = null;

  /** Resolves to whether the user must look again. */
  async function load() {
    const details = await api.details();
    const plan = await rehearse(details);
    const isFinal = Boolean(needsHistory) && !details.history_days;
    const content = JSON.stringify([{ ...plan, revision: null, from_revision: null }, isFinal]);
    const isNew = content !== shown?.content || Boolean(isPartial?.(plan));
    shown = { plan, content, revision: details.revision };
    if (isNew) fill(node, isFinal && notice("warn", FINAL), draw(plan, details));
    return isNew;
  }

  async function attempt(write, { revision }) {
    if (revision !== shown.revision && (await load())) throw outdated(CHANGED);
    try {
      return await apply(write, shown.plan);
    } catch (error) {
      if (!OUTDATED_CODES.includes(error.code)) throw error;
      await load();
      throw outdated(CHANGED);
    }
  }

  await load();
  return { node, confirm: () => commit(api, attempt) };
}

/**
 * The preview in a dialog. Resolves to the change, or to undefined if it was called off.
 * @param {Previewable & { title: any, verb: string, danger?: boolean, check?: Function }} question
 *   `check(values)` may refuse what was typed into the fields.
 */
export async function confirmPreview(api, question, ...fields) {
  const { title, verb, danger = true, check } = question;
  const { node, confirm } = await preview(api, question);
  if (api.signal.aborted) return undefined;
  function submit(values) {
    check?.(values);
    return confirm();
  }
  return ask({ title, verb, danger, submit }, node, fields);
}
