// The console's only way to the server: the public API, by relative addresses.

class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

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

/** Throws the server's own `detail`. A blob goes as it is, and any other body as JSON. */
export async function send(method, path, { query = {}, body, key = apiKey.get() } = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const headers = {};
  // A header holds bytes, and the server reads a key's as UTF-8.
  if (key) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`;
  if (body !== undefined && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(`${path}?${new URLSearchParams(given)}`, { method, headers, body }).catch(
    () => {
      throw new ApiError(0, "The server did not answer. Check that it is running, and try again.");
    },
  );
  if (response.ok) return response;
  const problem = await response.json().catch(() => null); // a proxy's error is not JSON
  if (response.status === 401 && key === apiKey.get()) dispatchEvent(new Event("key-refused"));
  throw new ApiError(response.status, problem?.detail ?? `The server answered ${response.status}.`);
}

export async function call(method, path, options) {
  const response = await send(method, path, options);
  return response.status === 204 ? null : response.json();
}

/** Bound to one project, so that a late undo cannot land in another. */
export function projectApi(project) {
  const within = (query, body) => ({ query: { project, ...query }, body });
  const own = `projects/${encodeURIComponent(project)}`;
  return {
    project,
    get: (path, query) => call("GET", path, within(query)),
    post: (path, body, query) => call("POST", path, within(query, body)),
    patch: (path, body) => call("PATCH", path, within({}, body)),
    delete: (path) => call("DELETE", path, within()),
    send: (method, path, query, body) => send(method, path, within(query, body)),
    details: () => call("GET", own),
    configure: (settings) => call("PATCH", own, { body: settings }),
    destroy: () => call("DELETE", own),
  };
}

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

export async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    yield* lines.filter(Boolean).map((line) => JSON.parse(line));
  }
}

/** Fetched first, since a plain link cannot carry the key. */
export async function download(api, path, query) {
  const response = await api.send("GET", path, query);
  const link = document.createElement("a");
  link.download = /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition"))?.[1] ?? api.project;
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
