// The console's only way to the server: the public API, by relative addresses.

import { parseJson } from "./json.js";
import { Problem } from "./problems.js";

export const apiKey = {
  get: () => sessionStorage.getItem("intently.key") ?? localStorage.getItem("intently.key"),
  set(key, remember) {
    this.forget();
    (remember ? localStorage : sessionStorage).setItem("intently.key", key);
  },
  forget() {
    sessionStorage.removeItem("intently.key");
    localStorage.removeItem("intently.key");
  },
};

/** Throws a `Problem`. A blob goes as it is, and any other body as JSON. */
export async function send(
  method,
  path,
  { query = {}, body = undefined, key = apiKey.get(), signal = null } = {},
) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const headers = {};
  // A header holds bytes, and the server reads a key's as UTF-8.
  if (key) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  if (body !== undefined && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const address = `${path}?${new URLSearchParams(given)}`;
  const response = await fetch(address, { method, headers, body, signal }).catch(() => {
    signal?.throwIfAborted();
    throw new Problem({ status: 0, code: "unreachable" });
  });
  if (response.ok) return response;
  const { status } = response;
  const problem = await response.json().catch(() => null); // a proxy's error is not JSON
  if (status === 401 && key === apiKey.get()) dispatchEvent(new Event("key-refused"));
  throw new Problem({ detail: `The server answered ${status}.`, ...problem, status });
}

export const bodyOf = async (response) => (response.status === 204 ? null : parseJson(await response.text()));

export const call = (method, path, options) => send(method, path, options).then(bodyOf);

/** Bound to one project and to one visit of a page, whose end `signal` tells. Changes go through `commit`. */
export function projectApi(project, signal) {
  const within = (options) => ({ ...options, query: { project, ...options?.query } });
  let id;
  return {
    project,
    signal,
    get: (path, query) => call("GET", path, within({ query })),
    post: (path, body, query) => call("POST", path, within({ query, body })),
    send: (method, path, options) => send(method, path, within(options)),
    async details() {
      const details = await call("GET", projectPath(project));
      id ??= details.id;
      if (details.id !== id) throw new Problem({ status: 409, code: "project_replaced" });
      return details;
    },
  };
}

export const projectPath = (name) => `projects/${encodeURIComponent(name)}`;
export const classPath = (name) => `classes/${encodeURIComponent(name)}`;

/** All the items of a paged list. */
export async function everyItem(path, query) {
  const items = [];
  for (;;) {
    const page = await call("GET", path, { query: { ...query, limit: 1000, offset: items.length } });
    items.push(...page.items);
    if (!page.items.length || items.length >= page.total) return items;
  }
}

/** Fetched first, since a plain link cannot carry the key. */
export async function download(api, path, query) {
  const response = await api.send("GET", path, { query });
  const link = document.createElement("a");
  link.download = /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition"))?.[1] ?? api.project;
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
