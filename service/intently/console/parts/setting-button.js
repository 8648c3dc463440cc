import { projectPath } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { redraw } from "../lib/route.js";
import { button } from "./controls.js";

/** Turns on, from the page that needs it, what the Settings page also can. */
export const settingButton = (api, label, settings, look = "primary") =>
  button(
    label,
    () => commit(api, (write) => write("PATCH", projectPath(api.project), settings)).then(redraw),
    { look },
  );
