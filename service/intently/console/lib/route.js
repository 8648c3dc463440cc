// An address is #/PROJECT/PAGE?params. It never reaches the server, or a proxy's log.

export function currentRoute() {
  const [, project, page, query] = /^(?:#\/([\w.-]*)\/?(\w*)\??(.*))?/.exec(location.hash);
  return {
    project: project || undefined,
    page: page || "query",
    params: Object.fromEntries(new URLSearchParams(query)),
  };
}

export function href(page, params = {}, project = currentRoute().project) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${project}/${page}${query && "?"}${query}`;
}

export const redraw = () => dispatchEvent(new Event("hashchange"));

/** With `replace`, Back skips the page that is left. */
export function go(address, { replace = false } = {}) {
  if (address === location.hash) redraw();
  else location[replace ? "replace" : "assign"](address);
}

/** Keeps a page's state in its address, for Back and reloading, without drawing the page again. */
export function keepInAddress(changes) {
  const { page, params } = currentRoute();
  history.replaceState(null, "", href(page, { ...params, ...changes }));
}
