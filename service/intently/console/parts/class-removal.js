import { classPath } from "../lib/api.js";
import { h, said } from "../lib/dom.js";
import { exampleCount } from "../lib/format.js";
import { href } from "../lib/route.js";
import { announce } from "./announce.js";
import { classAddress, className } from "./content.js";
import { sharedTextsWarning } from "./examples.js";
import { pickClass } from "./picker.js";
import { confirmPreview } from "./preview.js";

export async function deleteClass(api, name) {
  const change = await confirmPreview(api, {
    title: "Delete this class?",
    verb: "Delete",
    rehearse: () => api.get(classPath(name)),
    draw: ({ examples }) =>
      h("p", h("strong", said(name)), ` and its ${exampleCount(examples.length)} will be deleted.`),
    apply: (write, stored) => write("DELETE", classPath(name)).then(() => stored),
  });
  if (!change) return;
  const { id: _id, examples, ...fields } = change.result;
  announce(["Deleted ", said(name), "."], change, {
    inverse: (write) => write("POST", "classes", { ...fields, examples: examples.map(({ text }) => text) }),
    leadsTo: href("classes"),
  });
}

export async function mergeClass(api, name) {
  const target = await pickClass(api, "Merge into another class", { except: name, canCreate: false });
  if (!target) return;
  const { label } = target;
  const query = label === null ? { merge_out_of_scope: true } : { merge_into: label };
  const change = await confirmPreview(api, {
    title: "Merge this class?",
    verb: "Merge",
    needsHistory: true,
    async rehearse() {
      if (label !== null) await api.get("examples", { label, limit: 0 }); // or a renamed class would be made again
      return api.get(classPath(name));
    },
    draw: ({ examples, patterns }) => [
      h(
        "p",
        h("strong", said(name)),
        ` gives its ${exampleCount(examples.length)} to `,
        h("strong", className(label)),
        ".",
      ),
      patterns.length > 0 &&
        h("p", label === null ? "Its patterns are deleted." : "Its patterns move there too."),
      h("p", "It is then deleted, with its description, threshold, group and metadata."),
    ],
    apply: (write) => write("DELETE", classPath(name), undefined, { query }),
  });
  if (!change) return;
  const warning = sharedTextsWarning(change.result?.elsewhere ?? [], change.details);
  announce(["Merged ", said(name), " into ", className(label), ".", warning], change, {
    tone: warning ? "warn" : "good",
    leadsTo: classAddress(label),
    undoLeadsTo: classAddress(name),
  });
}
