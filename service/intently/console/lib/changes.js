// Every change to a project passes here, so that none rests on a stale page and each can be undone.

import { bodyOf } from "./api.js";
import { refresh } from "./dom.js";
import { outdated } from "./problems.js";

const ATTEMPTS = 4;

/** Writes that succeed only while nobody else has written since `revision`. */
function guardedWriter(api, revision) {
  async function write(method, path, body, { query, signal } = {}) {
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

/**
 * `attempt(write, details)` checks that what the user saw is still stored, and then writes once. If anyone
 * writes in between, it runs again: so a colleague's work elsewhere is no obstacle, and is never overwritten.
 * Resolves to the change, whose `result` is what `attempt` gave, and whose `details` are from before it.
 */
export async function commit(api, attempt) {
  for (let tried = 1; ; tried++) {
    try {
      const details = await api.details();
      const write = guardedWriter(api, details.revision);
      const result = await attempt(write, details);
      return {
        api,
        result,
        details,
        revision: write.revision,
        inHistory: details.history_days > 0 && write.revision === details.revision + 1,
      };
    } catch (error) {
      if (error.status === 412 && tried < ATTEMPTS) continue;
      if ([404, 409].includes(error.status) && !error.remedy) refresh();
      throw error;
    }
  }
}

/** By the server's history. Without one, by `inverse(write)`, and only if the project has not changed since. */
export async function undo({ api, revision, inHistory }, inverse) {
  if (inHistory) return commit(api, (write) => write("POST", "revert", { undo: revision }));
  const details = await api.details();
  if (details.revision !== revision) {
    throw outdated("The project has changed since, and keeps no history, so this can no longer be undone.");
  }
  return inverse(guardedWriter(api, revision));
}
