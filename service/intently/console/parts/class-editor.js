import { classPath } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { fill, h, reveal, said } from "../lib/dom.js";
import { exampleCount, excerpt, numberOrNull } from "../lib/format.js";
import { parseJson } from "../lib/json.js";
import { announce } from "./announce.js";
import { classAddress, className, errorNotice } from "./content.js";
import { button, field, input, textarea, thresholdInput } from "./controls.js";
import { ask } from "./dialog.js";
import { trackEdits } from "./edits.js";

const MATCHES_SHOWN = 5;
const CODE = { class: "code", dir: "ltr", spellcheck: "false" };

/** A space at a pattern's end is part of it. */
const readPatterns = (text) => text.split("\n").filter((pattern) => pattern.trim());

export async function editClass(api, storedName) {
  const stored = await api.get(classPath(storedName));
  const name = input("name", { required: true });
  const group = input("group");
  const description = textarea("description", { rows: 2 });
  const threshold = thresholdInput(null, "The project's");
  const patterns = textarea("patterns", CODE);
  const metadata = textarea("metadata", CODE);
  const edits = trackEdits(stored, {
    name: { control: name },
    group: { control: group, read: (text) => text.trim() || null },
    description: { control: description },
    threshold: { control: threshold, read: numberOrNull },
    patterns: { control: patterns, read: readPatterns, show: (list) => list.join("\n") },
    metadata: {
      control: metadata,
      read: readMetadata,
      show: (value) => (value === null ? "" : JSON.stringify(value, null, 2)),
    },
  });
  let before = {};
  async function save(write) {
    const current = await api.get(classPath(storedName));
    const patch = edits.patchOver(current);
    before = Object.fromEntries(Object.keys(patch).map((setting) => [setting, current[setting]]));
    return Object.keys(patch).length ? write("PATCH", classPath(storedName), patch) : current;
  }
  const change = await ask(
    { title: "Edit the class", verb: "Save", submit: () => commit(api, save) },
    field("Name", name, "Clients get this as the label."),
    field("Description", description, "It is matched like an example."),
    h(
      "div.fields",
      field("Group", group, "Such as the team that handles it."),
      field("Threshold", threshold, "The confidence that it needs, from 0 to 1."),
    ),
    field(
      "Patterns",
      patterns,
      "Regular expressions, one on each line. A query that matches one always gets this class.",
    ),
    patternTrial(api, storedName, patterns),
    field("Metadata", metadata, "Any JSON, such as an answer or a queue. It comes back when the class wins."),
  );
  if (!change) return;
  const isChanged = Object.keys(before).length > 0;
  announce(isChanged ? ["Saved the class ", said(change.result.name), "."] : "Nothing was changed.", change, {
    inverse: isChanged && ((write) => write("PATCH", classPath(change.result.name), before)),
    leadsTo: classAddress(change.result.name),
    undoLeadsTo: classAddress(storedName),
  });
}

function readMetadata(text) {
  try {
    return text.trim() ? parseJson(text) : null;
  } catch (error) {
    throw new Error(`The metadata is not JSON: ${error.message}.`);
  }
}

/** On the server, since a browser's regular expressions are not RE2's. */
function patternTrial(api, label, control) {
  const results = h("div.stack", { role: "status" });
  control.addEventListener("input", () => fill(results));

  async function trial(pattern) {
    const own = await api.get("examples", { pattern, label, limit: 0 });
    // Enough to get past the class's own, wherever they stand.
    const all = await api.get("examples", { pattern, limit: Math.min(1000, own.total + MATCHES_SHOWN) });
    const others = all.items.filter((example) => example.label !== label).slice(0, MATCHES_SHOWN);
    return h(
      "div",
      h(
        "p",
        h("code", pattern),
        ` matches ${exampleCount(own.total)} of this class, and `,
        all.total > own.total ? h("strong.loss", `${all.total - own.total} of other labels:`) : "no other.",
      ),
      h(
        "ul.neighbours",
        others.map((example) =>
          h("li", h("span", said(excerpt(example.text, 120))), className(example.label)),
        ),
      ),
    );
  }

  async function tryAll() {
    const [typed, trials] = [control.value, []];
    for (const pattern of readPatterns(typed)) trials.push(await trial(pattern).catch(errorNotice));
    if (control.value === typed)
      fill(reveal(results), trials.length ? trials : h("p.hint", "Type a pattern first."));
  }
  return [h("div", button("Try on the stored examples", tryAll, { look: "plain.small" })), results];
}
