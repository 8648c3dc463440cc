import { everyItem } from "../lib/api.js";
import { select } from "./controls.js";

/** A test file is imported into a project of its own, so that any format will do. */
export async function testSetSelect(api, value = "") {
  const others = (await everyItem("projects")).filter(
    ({ name, class_count }) => class_count && name !== api.project,
  );
  const options = [
    ["", "Cross-validate"],
    ...others.map(({ name }) => [name, `Test on the project ${name}`]),
  ];
  return select("source", options, {
    "aria-label": "Test set",
    value: others.some(({ name }) => name === value) ? value : "",
  });
}

/** The part of an evaluation's request that says what to ask. */
export async function testSet(project) {
  if (!project) return {};
  const examples = await everyItem("examples", { project });
  return { examples: examples.map(({ text, label }) => ({ text, label })) };
}
