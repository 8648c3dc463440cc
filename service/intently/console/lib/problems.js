// The API's errors speak to a programmer. Here each `code` gets words for someone who runs a help desk.

import { number } from "./format.js";
import { redraw } from "./route.js";

const SCOPES = { classify: "only classify queries", write: "edit classes and examples, but not do this" };

const WORDING = {
  unreachable: () => "The server did not answer. Check that it is running, and try again.",
  overloaded: () => "The server is busy. Try again in a moment.",
  key_missing: () => "This server needs a key.",
  key_wrong: () => "The key is wrong, or was revoked.",
  scope_too_small: ({ needed, scope }) =>
    `This key may ${SCOPES[scope]}. It takes a key with ${needed} rights.`,
  wrong_project: ({ project }) => `This key opens only the project ${project}.`,
  project_not_found: ({ name }) => `There is no project called ${name}. Someone may have deleted it.`,
  project_replaced: () => "Someone has deleted this project since the page was opened.",
  class_exists: ({ name }) => `A class called ${name} already exists.`,
  class_not_found: ({ name }) => `There is no class called ${name}. Someone may have renamed or deleted it.`,
  example_not_found: () => "Someone has deleted this example meanwhile.",
  query_not_found: () => "Someone has dealt with some of these queries meanwhile. Look at them again.",
  model_not_found: () => "This model is no longer stored.",
  revision_moved: () => "Someone has changed the project meanwhile, so nothing was done.",
  text_too_long: ({ limit }) => `A text may have up to ${number(limit)} characters. Shorten it.`,
  too_many_examples: ({ limit }) => `A class may have up to ${number(limit)} examples.`,
  too_many_classes: ({ limit }) => `A project may have up to ${number(limit)} classes.`,
  too_many_queries: ({ limit }) => `A project may have up to ${number(limit)} uploaded queries.`,
  metadata_too_large: ({ limit }) => `A class's metadata may take up to ${megabytes(limit)}.`,
  revision_not_found: () => "The project has no such revision.",
  body_too_large: ({ limit }) => `That is more than the server takes at once: ${megabytes(limit)}.`,
  job_running: () => "Another job is under way. Wait for it, or stop it first.",
  job_ended: () => "The job has ended already.",
  no_classes: () => "The project has no classes yet.",
  no_examples: () => "The project has no examples to test with. Add some first.",
  undo_conflict: ({ cause }) =>
    cause === "erasure"
      ? "An erasure cannot be undone."
      : "A later change touched the same things, so this one cannot be undone by itself.",
  source_erased: () => "Someone has erased a text from that project meanwhile. Preview the copy again.",
  history_expired: () => "That is further back than the project keeps its history.",
};

const megabytes = (bytes) => `${number(Math.round(bytes / 2 ** 20))} MB`;

const ANOTHER_KEY = ["Enter another key", () => dispatchEvent(new Event("key-wanted"))];
const REMEDIES = {
  scope_too_small: ANOTHER_KEY,
  wrong_project: ANOTHER_KEY,
  project_not_found: ["Reload", redraw],
  project_replaced: ["Reload", redraw],
};

/** A refusal, made from a problem document. Its `remedy`, if any, is a button's label and action. */
export class Problem extends Error {
  constructor(problem) {
    super(WORDING[problem.code]?.(problem) ?? problem.detail);
    this.status = problem.status;
    this.code = problem.code;
    this.facts = problem;
    this.remedy = REMEDIES[problem.code];
  }
}

/** For a write that the console itself refuses, because the page no longer shows what is stored. */
export const outdated = (detail) => new Problem({ status: 409, detail });
