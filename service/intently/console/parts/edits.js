import { excerpt } from "../lib/format.js";
import { outdated } from "../lib/problems.js";

const getValue = (control) => (control.type === "checkbox" ? control.checked : control.value);
const setValue = (control, value) => (control[control.type === "checkbox" ? "checked" : "value"] = value);

/**
 * Edits a record that others may edit too. `fields` maps its names to `{ control, read, show }`, where `read`
 * turns what was typed into the stored value and `show` does the reverse.
 */
export function trackEdits(record, fields) {
  const entries = Object.entries(fields).map(([name, { control, read = same, show = same }]) => {
    const entry = { name, control, read };
    /** As the control would hold it, which drops line breaks, for one. */
    entry.shown = (stored) => {
      const copy = control.cloneNode(true);
      setValue(copy, show(stored[name]) ?? "");
      return getValue(copy);
    };
    entry.base = setValue(control, entry.shown(record));
    return entry;
  });

  /** Takes others' changes into the untouched controls. Returns the touched ones that others changed too. */
  function merge(current) {
    return entries.filter((entry) => {
      const [base, mine, theirs] = [entry.base, getValue(entry.control), entry.shown(current)];
      entry.base = theirs;
      if (mine === base) setValue(entry.control, theirs);
      return mine !== base && theirs !== base && theirs !== mine;
    });
  }

  return {
    /** Only what was touched. It throws, once, if someone else has changed one of those fields. */
    patchOver(current) {
      const [clash] = merge(current);
      if (clash) {
        const [label, theirs] = [clash.control.labels[0].textContent, excerpt(clash.base, 80) || "nothing"];
        throw outdated(`Someone has set “${label}” to ${theirs} meanwhile. Save again to replace that.`);
      }
      const touched = entries.filter(({ control, base }) => getValue(control) !== base);
      return Object.fromEntries(touched.map(({ name, control, read }) => [name, read(getValue(control))]));
    },
    /** Takes others' changes into the untouched controls alone, so that a clash is still noticed. */
    follow(current) {
      for (const entry of entries) {
        if (getValue(entry.control) === entry.base)
          entry.base = setValue(entry.control, entry.shown(current));
      }
    },
    /** After a save, when the controls should show just what is stored. */
    reset(current) {
      for (const entry of entries) entry.base = setValue(entry.control, entry.shown(current));
    },
  };
}

const same = (value) => value;
