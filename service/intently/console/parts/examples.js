// Changing stored examples, the same on every page, and always with an undo.

import { classPath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, lines } from "../lib/format.js";
import { classLink, className, queryLink, table } from "./content.js";
import { field, iconButton, textarea } from "./controls.js";
import { ask } from "./dialog.js";
import { pickClass } from "./picker.js";
import { toast } from "./toast.js";

/** A deleted example comes back with a new id, which whoever still shows it needs. */
export async function storeExample(api, example) {
  [example.id] = (await api.post("examples", { label: example.label, texts: [example.text] })).ids;
  return example;
}

/** Says what was done, and draws the page again after it and after its undo. */
export function announce(message, undo, onChange) {
  toast(message, { undo: () => undo().then(onChange) });
  return onChange();
}

/** Only if it is empty: someone may have filled it since. */
export async function dropNewClass(api, label) {
  if (!(await api.get("examples", { label, limit: 0 })).total) await api.delete(classPath(label));
}

export function exampleEditor(api, onChange) {
  /** An edit that lands on a stored example merges with it. Undoing that must leave the other one alone. */
  async function change(example, patch) {
    const { id } = await api.patch(`examples/${example.id}`, patch);
    const before = Object.fromEntries(Object.keys(patch).map((name) => [name, example[name]]));
    return () => (id === example.id ? api.patch(`examples/${id}`, before) : storeExample(api, example));
  }

  async function moveTo(example, { label, isNew }) {
    if (isNew) await api.post("classes", { name: label });
    const moveBack = await change(example, { label });
    const undo = () => moveBack().then(() => isNew && dropNewClass(api, label));
    await announce(["Moved to ", className(label), "."], undo, onChange);
  }

  async function move(example) {
    const target = await pickClass(api, "Move the example");
    if (target) await moveTo(example, target);
  }

  async function edit(example) {
    let undo;
    const submit = async ({ text }) => (undo = await change(example, { text }));
    const text = field("Text", textarea("text", { value: example.text, required: true }));
    if (await ask({ title: "Edit the example", verb: "Save", submit }, text)) {
      await announce("Saved the example.", undo, onChange);
    }
  }

  async function remove(example) {
    await api.delete(`examples/${example.id}`);
    await announce("Deleted the example.", () => storeExample(api, example), onChange);
  }

  async function add(label) {
    let added;
    const submit = async ({ texts }) => (added = await api.post("examples", { label, texts: lines(texts) }));
    const title = label === null ? "Add out-of-scope examples" : ["Add examples to ", className(label)];
    const texts = field("Examples", textarea("texts", { rows: 7, required: true }), "One on each line.");
    if (await ask({ title, verb: "Add", submit }, texts)) {
      toast(`Stored ${count(added.examples.length, "example")}.`);
      await onChange();
    }
  }

  function tools(example) {
    const tool = (glyph, verb, action) =>
      iconButton(glyph, `${verb} “${example.text}”`, () => action(example), { title: verb });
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
