import { h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { gain, movedClasses } from "./compare.js";
import { badge, card, classLink, padded, queryLink, table } from "./content.js";
import { localList } from "./lists.js";

const MISTAKE_COLUMNS = [
  ["Example", ({ text }) => queryLink(text), "main"],
  ["Class", ({ label }) => classLink(label), "label"],
  ["Change", ({ isNew }) => (isNew ? badge("New mistake", "bad") : badge("Gone", "good"))],
];
const CLASS_COLUMNS = [
  ["F1 by class, losses first", ({ label }) => classLink(label), "label"],
  ["Was", ({ before }) => percent(before, 0), "number"],
  ["Is", ({ after }) => percent(after, 0), "number"],
  ["Points", ({ before, after }) => gain(before, after), "number"],
];

/** What differs between two evaluations on the same test set. */
export function sinceLastRunCard(before, after) {
  const [made, gone] = [mistakesOnlyIn(after, before), mistakesOnlyIn(before, after)];
  const rows = [...made.map((mistake) => ({ ...mistake, isNew: true })), ...gone];
  const moved = movedClasses(before, after);
  const hint = [before, after].every(listsAllMistakes)
    ? `${count(gone.length, "mistake")} gone, and ${count(made.length, "new one")}.`
    : `From ${count(before.mistakes_total, "mistake")} to ${count(after.mistakes_total, "mistake")}: too many to compare one by one.`;
  return card(
    { title: "Since the last run", hint },
    rows.length > 0 && localList(rows, 5, (page) => table(MISTAKE_COLUMNS, page, "stacking")),
    moved.length > 0 && localList(moved, 5, (page) => table(CLASS_COLUMNS, page), "classes"),
    !rows.length && !moved.length && padded(h("p.hint", "Every class scores as it did.")),
  );
}

const listsAllMistakes = ({ mistakes, mistakes_total }) => mistakes.length === mistakes_total;

function mistakesOnlyIn(one, other) {
  if (!listsAllMistakes(other)) return [];
  const keyOf = ({ text, label }) => JSON.stringify([text, label]);
  const shared = new Set(other.mistakes.map(keyOf));
  return one.mistakes.filter((mistake) => !shared.has(keyOf(mistake)));
}
