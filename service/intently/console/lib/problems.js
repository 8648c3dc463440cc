// The API's errors speak to a programmer. Here each `code` gets words for someone who runs a help desk,
// or each `cause`, where several share a code.

import { number, percent, queryCount } from "./format.js";
import { redraw } from "./route.js";
import { fieldName, inPlainWords } from "./wording.js";

const SCOPES = { classify: "only classify queries", write: "edit classes and examples, but not do this" };

const fillIn = ({ field }) => `Fill in “${fieldName(field)}”.`;
const consoleFault = () => "The server did not understand the console. Reload the page, and try again.";
/** For a sentence of the server's that is plain already, but for the field's path before it. */
const withField = ({ field, detail }) =>
  inPlainWords(field ? detail.replace(/^[\w.[\]]+: /, `“${fieldName(field)}”: `) : detail);

const WORDING = {
  server_error: () => "The server failed. Its log says why.",
  unavailable: () => "The server cannot reach its database just now, or is starting. Try again in a moment.",
  disk_full: () => "The server's disk is full.",
  unreadable_body: () => "The request did not arrive whole. Try again.",
  foreign_origin: () =>
    "A server with no key takes changes only from its own address. Open the console there.",
  route_not_found: consoleFault,
  method_not_allowed: consoleFault,
  ignored_parameter: consoleFault,
  conflict: { project_deleted: () => "Someone has deleted this project meanwhile." },
  invalid_request: {
    missing: fillIn,
    too_short: fillIn,
    blank_text: () => "Type a message first.",
    no_user_message: () => "The conversation needs a message from the customer.",
    several_labels: () =>
      "A text of the test set has several labels. Turn “Labels overlap” on under Settings.",
    other: withField,
  },
  bad_mail: {
    not_a_mail: () =>
      "This is not a raw mail: it has no headers. Paste its whole source, or choose an .eml file.",
    other: ({ detail }) => `The mail cannot be read. ${detail}`,
  },
  bad_model: ({ detail }) => `This model cannot be used. ${detail}`,
  too_many_patterns: () => "The project's patterns would be too many, or too large together. Remove some.",
  precision_out_of_reach: ({ best, queries }) =>
    best === 0
      ? `These ${queryCount(queries)} support no guarantee. Label more queries, or improve the examples.`
      : `These ${queryCount(queries)} support a precision of ${percent(Math.floor(1000 * best) / 1000)} at best. ` +
        "Ask for that, label more queries, or improve the examples.",
  request_too_long: () => "That is more text than the server reads at once. Send less.",
  too_many_texts: () => "That is more texts than the server reads at once. Send fewer.",
  job_not_found: () => "This job is no longer stored.",
  preview_outdated: () => "What holds the text has changed meanwhile, so nothing was erased.",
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
  no_examples: { empty_project: () => "The project has no examples to test with. Add some first." },
  undo_conflict: {
    erasure: () => "An erasure cannot be undone.",
    other: () => "A later change touched the same things, so this one cannot be undone by itself.",
  },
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

/** Undefined where the console has no words of its own. A file's error is told with its own cause and place. */
export function wordsFor(problem) {
  if (problem.problem) return inPlainWords(problem.detail);
  const words = WORDING[problem.code];
  return (typeof words === "object" ? (words[problem.cause] ?? words.other) : words)?.(problem);
}

/** An error, made from a problem document. Its `remedy`, if any, is a button's label and action. */
export class Problem extends Error {
  constructor(problem) {
    super(wordsFor(problem) ?? problem.detail);
    this.status = problem.status;
    this.code = problem.code;
    this.facts = problem;
    this.remedy = REMEDIES[problem.code];
  }
}

/** For a write that the console itself refuses, because the page no longer shows what is stored. */
export const outdated = (detail) => new Problem({ status: 409, detail });
