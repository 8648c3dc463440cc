// Changing stored examples, the same on every page, and always with an undo.

import { classPath } from "../lib/api.js";
import { commit } from "../lib/changes.js";
import { h, said } from "../lib/dom.js";
import { exampleCount, excerpt, lines, number } from "../lib/format.js";
import { outdated } from "../lib/problems.js";
import { announce } from "./announce.js";
import { classLink, className, listed, queryLink, table } from "./content.js";
import { field, iconButton, textarea } from "./controls.js";
import { ask } from "./dialog.js";
import { pickClass } from "./picker.js";
import { toast } from "./toast.js";

const NAMED_CLASSES = 3;

/** Ends a sentence. */
export const quoted = (text) => ["“", said(excerpt(text, 60)), "”."];

/** A deleted example comes back with a new id, which whoever still shows it needs. */
export async function restore(write, example) {
  [example.id] = (await write("POST", "examples", { label: example.label, texts: [example.text] })).ids;
}

/** The examples with just this text, under any label. A long one would not fit in an address. */
export async function copiesOf(api, text) {
  const start = [...text].slice(0, 500).join("");
  const { items } = await api.get("examples", { [start === text ? "text" : "q"]: start, limit: 1000 });
  return items.filter((example) => example.text === text);
}

/** The warning that other classes hold some of the texts just stored, if they do. */
export function sharedTextsWarning(elsewhere, { multi_label }) {
  if (multi_label || !elsewhere.length) return null;
  const texts = new Set(elsewhere.map(({ text }) => text));
  const labels = [...new Set(elsewhere.map(({ label }) => label))];
  return [
    texts.size === 1
      ? [" “", said(excerpt(elsewhere[0].text, 60)), "” is"]
      : ` ${number(texts.size)} of the texts are`,
    " also stored under ",
    listed(labels.slice(0, NAMED_CLASSES).map(classLink)),
    labels.length > NAMED_CLASSES ? " and others." : ".",
  ];
}

/** Says what a write of examples under one label really stored. `options` are those of `announce`. */
export function announceStored(label, change, options) {
  const { added, examples } = change.result;
  const known = examples.length - added;
  const warning = sharedTextsWarning(change.result.elsewhere, change.details);
  const message = added
    ? [
        `Stored ${exampleCount(added)} under `,
        className(label),
        examples.length === 1 ? [": ", quoted(examples[0].text)] : ".",
        known > 0 && ` ${number(known)} more ${known === 1 ? "was" : "were"} there already.`,
      ]
    : ["Nothing was new: ", className(label), ` had ${known === 1 ? "it" : "them"} already.`];
  return announce([message, warning], change, { tone: warning || !added ? "warn" : "good", ...options });
}

/** The inverse of a write that stored examples under one label. New examples have the highest ids. */
export async function unstore(write, label, { added, examples }, wasCreated) {
  if (wasCreated) return write("DELETE", classPath(label));
  for (const { id } of examples.toSorted((a, b) => b.id - a.id).slice(0, added)) {
    await write("DELETE", `examples/${id}`);
  }
}

/** `onChange(change)` hears of each change before the page is refreshed. */
export function exampleEditor(api, onChange = null) {
  /** Only if it is still the example that the row shows. */
  async function commitTo(example, method, patch) {
    const change = await commit(api, async (write) => {
      const { text, label } = await api.get(`examples/${example.id}`);
      if (text !== example.text || label !== example.label) {
        throw outdated("Someone has changed this example meanwhile. Look at it again.");
      }
      return write(method, `examples/${example.id}`, patch);
    });
    onChange?.(change);
    return change;
  }

  /** An edit that lands on a stored example merges with it. Undoing that must leave the other one alone. */
  function changeBack(write, example, { result }) {
    const { id, text, label } = example;
    return result.id === id ? write("PATCH", `examples/${id}`, { text, label }) : restore(write, example);
  }

  async function moveTo(example, { label, isNew = false }) {
    if (label === example.label) return toast(["It is already stored under ", className(label), "."]);
    const change = await commitTo(example, "PATCH", { label, create_class: isNew });
    async function inverse(write) {
      await changeBack(write, example, change);
      if (isNew) await dropIfEmpty(api, write, label);
    }
    await announce(["Moved to ", className(label), ": ", quoted(example.text)], change, { inverse });
  }

  async function move(example) {
    const target = await pickClass(api, "Move the example");
    if (target) await moveTo(example, target);
  }

  async function edit(example) {
    const change = await ask(
      { title: "Edit the example", verb: "Save", submit: ({ text }) => commitTo(example, "PATCH", { text }) },
      field("Text", textarea("text", { value: example.text, required: true })),
    );
    if (!change) return;
    const { id, text } = change.result;
    const copies = await copiesOf(api, text);
    const warning = sharedTextsWarning(
      copies.filter((copy) => copy.id !== id),
      change.details,
    );
    const saved =
      id === example.id ? "Saved the example." : "Saved. The class had that text, so the two are now one.";
    await announce([saved, warning], change, {
      tone: warning ? "warn" : "good",
      inverse: (write) => changeBack(write, example, change),
    });
  }

  async function remove(example) {
    const change = await commitTo(example, "DELETE");
    await announce(["Deleted ", quoted(example.text)], change, {
      inverse: (write) => restore(write, example),
    });
  }

  async function add(label) {
    const submit = ({ texts }) =>
      commit(api, (write) => write("POST", "examples", { label, texts: lines(texts) }));
    const title = label === null ? "Add out-of-scope examples" : ["Add examples to ", className(label)];
    const texts = field("Examples", textarea("texts", { rows: 7, required: true }), "One on each line.");
    const change = await ask({ title, verb: "Add", submit }, texts);
    if (!change) return;
    const inverse = change.result.added > 0 && ((write) => unstore(write, label, change.result));
    await announceStored(label, change, { inverse });
  }

  function tools(example) {
    const tool = (glyph, verb, action) =>
      iconButton(glyph, `${verb} “${excerpt(example.text)}”`, () => action(example), { title: verb });
    return h(
      "span.tool-group",
      tool("edit", "Edit", edit),
      tool("move", "Move", move),
      tool("delete", "Delete", remove),
    );
  }

  function list(examples, { labelled = true } = {}) {
    const columns = [
      ["Example", ({ text }) => queryLink(text), "main"],
      labelled && ["Class", ({ label }) => classLink(label), "label"],
      ["Actions", tools, "tools"],
    ];
    return table(columns.filter(Boolean), examples, labelled ? "stacking" : "plain");
  }

  return { add, moveTo, tools, list };
}

/** A class that was named as new may have been made by someone else a moment before. */
export async function dropIfEmpty(api, write, label) {
  if (!(await api.get("examples", { label, limit: 0 })).total) await write("DELETE", classPath(label));
}
