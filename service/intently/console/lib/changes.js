// Every change to a project passes here, so that none rests on a stale page and each can be undone.

import { bodyOf } from "./api.js";
import { refresh } from "./dom.js";
import { outdated } from "./problems.js";

const ATTEMPTS = 4;

/** Writes that succeed only while nobody else has written since `revision`. */
function guardedWriter(api, revision) {
  async function write(method, path, body, { query = {}, signal = null } = {}) {
    const response = await api.send(method, path, {
      body,
      signal,
      query: { ...query, if_revision: write.revision },
    });
    write.revision = Number(response.headers.get("X-Revision"));
    return bodyOf(response);
  }
  write.revision = revision;
  return write;
}

const queues = new WeakMap();
let latest = null;

/** The change that was begun last. It `isPending` until the server has answered. */
export const latestChange = () => latest;

/** A page's writes go one at a time, in the order in which they were asked for. */
function inTurn(api, action) {
  const turn = Promise.allSettled([queues.get(api)]).then(action);
  queues.set(api, turn);
  return turn;
}

/**
 * `attempt(write, details)` checks that what the user saw is still stored, and then writes once. If anyone
 * writes in between, it runs again: so a colleague's work elsewhere is no obstacle, and is never overwritten.
 * Resolves to the change, whose `result` is what `attempt` gave, and whose `details` are from before it.
 */
export async function commit(api, attempt) {
  /** @type {any} */
  const change = { api, isPending: true };
  latest = change;
  dispatchEvent(new Event("write-started"));
  try {
    return Object.assign(change, await inTurn(api, () => writeWithRetries(api, attempt)));
  } finally {
    change.isPending = false;
  }
}

async function writeWithRetries(api, attempt) {
  for (let tried = 1; ; tried++) {
    try {
      const details = await api.details();
      const write = guardedWriter(api, details.revision);
      const result = await attempt(write, details);
      const inHistory = details.history_days > 0 && write.revision === details.revision + 1;
      return { result, details, revision: write.revision, inHistory };
    } catch (error) {
      if (error.status === 412 && tried < ATTEMPTS) continue;
      if ([404, 409].includes(error.status) && !error.remedy) refresh();
      throw error;
    }
  }
}

/** By the server's history. Without one, by `inverse(write)`, and only if the project has not changed since. */
export function undo({ api, revision, inHistory }, inverse) {
  async function byHistory(write) {
    const undone = await write("POST", "revert", { undo: revision }, { query: { limit: 0 } });
    if (isEmptyDiff(undone) && !undone.queries_restored) {
      throw outdated("Nothing of it is left to take back. An erased text never returns.");
    }
  }
  function byInverse(write, details) {
    if (details.revision === revision) return inverse(write);
    throw outdated("The project has changed since, so this can no longer be undone.");
  }
  return inTurn(api, () => writeWithRetries(api, inHistory ? byHistory : byInverse));
}

export const isEmptyDiff = ({ classes_total, examples_total, settings, reordered }) =>
  !classes_total && !examples_total && !settings.length && !reordered;
