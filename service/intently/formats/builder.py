"""Makes a dataset of what readers find, so that all formats share one set of rules and limits."""

from typing import Any

from intently.errors import Invalid
from intently.formats.dataset import Dataset, DatasetClass, Skipped
from intently.formats.entries import (
    ClassEntry,
    Entries,
    ExampleEntry,
    FormatEntry,
    GroupEntry,
    IntentEntry,
    MultiLabelEntry,
    PageEntry,
    SettingsEntry,
    WarningEntry,
)
from intently.formats.errors import FileError, check_count, check_size, listed, quoted, validated
from intently.formats.labels import namesake_warnings, reads_as_out_of_scope
from intently.formats.options import OutOfScopeLabel, ReadLimits
from intently.schemas.classes import CLASS_FIELDS, ClassContent
from intently.text import check_lengths, clean_name, is_blank, normalize, wording


def build_dataset(
    entries: Entries, limits: ReadLimits, out_of_scope_label: OutOfScopeLabel | None
) -> Dataset:
    """Entries are taken one at a time, so reading stops where a limit is passed."""
    builder = _DatasetBuilder(limits)
    for entry in entries:
        match entry:
            case ExampleEntry():
                builder.add_example(entry.where, entry.text, entry.label)
            case MultiLabelEntry():
                builder.add_labels(entry.where, entry.text, entry.labels)
            case WarningEntry():
                builder.warnings[entry.message] = None
            case ClassEntry():
                builder.add_class(entry.where, entry.name, entry.fields)
            case GroupEntry():
                builder.add_group(entry.where, entry.label, entry.group)
            case IntentEntry():
                builder.add_intent(entry.where, entry.name, entry.description)
            case Skipped():
                builder.skip(entry.where, entry.why)
            case SettingsEntry():
                builder.settings, builder.model = entry.settings, entry.model
            case PageEntry():
                builder.incomplete = builder.incomplete or entry.sign
            case FormatEntry():
                builder.format = builder.format or entry.format
    return builder.finish(out_of_scope_label)


def clean_text(where: str, text: str, limits: ReadLimits) -> str:
    try:
        # What is far too long is refused before the work of normalising it.
        if len(text) <= 10 * limits.text_characters:
            text = normalize(text)
        check_lengths([text], limits.text_characters)
    except ValueError as error:
        raise FileError(where, f"{error}.") from None
    except Invalid as error:
        raise FileError(where, error.detail, code="text_too_long", limit=limits.text_characters) from None
    return text


class _DatasetBuilder:
    def __init__(self, limits: ReadLimits) -> None:
        self.limits = limits
        self.format: str | None = None
        self.settings: dict[str, Any] | None = None
        self.model: str | None = None
        self.incomplete: str | None = None
        self.warnings: dict[str, None] = {}
        self._multi_label = False
        self._classes: dict[str, DatasetClass] = {}
        # Labels as the file spells them, so that each is cleaned once.
        self._by_label: dict[str, DatasetClass] = {}
        # Dictionaries serve as ordered sets. The key None holds the out-of-scope texts.
        self._texts: dict[str | None, dict[str, None]] = {None: {}}
        self._needs_examples: dict[str, str] = {}
        # By class and then by a group's wording: the first row that has it, and its spelling there.
        self._groups: dict[str, dict[str, tuple[str, str]]] = {}
        self._skipped: list[Skipped] = []
        self._characters = 0
        self._offered = 0
        self._offered_classes = 0

    def add_example(self, where: str, text: str, label: str | None) -> None:
        self._offered += 1
        if self._offered > self.limits.examples:
            raise FileError(
                where,
                f"one import takes at most {self.limits.examples:,} examples. "
                "Import the file in parts, or raise INTENTLY_MAX_IMPORT_EXAMPLES.",
                code="too_many_rows",
                limit=self.limits.examples,
            )
        if is_blank(text):
            self.skip(where, "the text is blank")
            return
        text = clean_text(where, text, self.limits)
        # Each label of a text stores it again, so the file's size does not bound this.
        self._characters += len(text)
        check_size(self._characters, self.limits.unpacked_bytes, "the text of the examples")
        name = None if label is None else self._class(where, label).name
        texts = self._texts[name]
        if text in texts:
            self.skip(where, f"{quoted(text)} repeats an earlier example with the same label")
            return
        texts[text] = None
        if name is not None and len(texts) > self.limits.examples_per_class:
            raise FileError(
                where,
                f"the class {quoted(name)} has more than {self.limits.examples_per_class:,} examples. "
                "Remove some, or raise INTENTLY_MAX_CLASS_EXAMPLES.",
                code="too_many_examples",
                limit=self.limits.examples_per_class,
            )

    def add_labels(self, where: str, text: str, labels: list[str]) -> None:
        distinct = dict.fromkeys(labels)
        self._multi_label |= len(distinct) > 1
        for label in distinct or [None]:
            self.add_example(where, text, label)

    def add_class(self, where: str, name: str, fields: dict[str, Any]) -> None:
        entry = self._offer_class(where, name)
        self._needs_examples.pop(entry.name, None)
        if given := {key: fields[key] for key in CLASS_FIELDS if fields.get(key) is not None}:
            self._describe(where, entry, given)

    def add_group(self, where: str, label: str, group: str) -> None:
        if label in self._by_label and not is_blank(group):
            self._groups.setdefault(self._by_label[label].name, {}).setdefault(wording(group), (where, group))

    def add_intent(self, where: str, name: str, description: object) -> None:
        known = len(self._classes)
        entry = self._offer_class(where, name)
        if len(self._classes) > known:
            self._needs_examples[entry.name] = where
        if isinstance(description, str) and description and entry.description is None:
            self._describe(where, entry, {"description": description})

    def skip(self, where: str, why: str) -> None:
        self._skipped.append(Skipped(where, why))
        if len(self._skipped) > max(self.limits.examples, 10_000):
            first = self._skipped[0]
            raise FileError(where, f"too many entries had to be skipped, from {first.where} on: {first.why}.")

    def finish(self, out_of_scope_label: OutOfScopeLabel | None) -> Dataset:
        self._assign_groups()
        doubtful = list(filter(reads_as_out_of_scope, self._classes))
        for name in doubtful if out_of_scope_label == "out_of_scope" else ():
            self._texts[None] |= self._texts[name]
            del self._classes[name]
        classes = []
        for name, entry in self._classes.items():
            entry.examples = list(self._texts[name])
            if entry.examples or name not in self._needs_examples:
                classes.append(entry)
            else:
                self.skip(self._needs_examples[name], f"the intent {quoted(name)} has no examples")
        out_of_scope = list(self._texts[None])
        # A failed export must not empty a project in a replacing import. Only our own can be empty.
        if not classes and not out_of_scope and self.settings is None:
            reasons = "".join(f" Skipped {entry.where}: {entry.why}." for entry in self._skipped[:3])
            raise FileError(
                "", f"the file holds no examples.{reasons}", code="no_examples", cause="nothing_read"
            )
        multi_label = self._multi_label or bool((self.settings or {}).get("multi_label"))
        warnings = [*self.warnings, *namesake_warnings(entry.name for entry in classes)]
        if self.incomplete:
            warnings.append(
                f"The file is one page of a longer list: {self.incomplete}. Import the others too."
            )
        # Our own export says which is which.
        is_settled = out_of_scope_label or self.settings is not None
        if ambiguous := [] if is_settled else [name for name in doubtful if self._texts[name]]:
            warnings.append(
                f"{listed(ambiguous)} is read as a class, which answers queries. For texts that should get "
                "no label, pass the option out_of_scope_label=out_of_scope."
            )
        return Dataset(
            classes,
            out_of_scope,
            self.settings,
            self.format,
            self._skipped,
            warnings,
            multi_label,
            self.incomplete,
            ambiguous,
            self.model,
        )

    def _assign_groups(self) -> None:
        """A column that differs within a class is about the rows, such as the agents who took them."""
        if mixed := next((name for name, groups in self._groups.items() if len(groups) > 1), None):
            self.warnings[
                f"The column 'group' is not read, since a class can have only one, and {quoted(mixed)} "
                f"has {listed([group for _, group in self._groups[mixed].values()])}."
            ] = None
            return
        for name, groups in self._groups.items():
            [(where, group)] = groups.values()
            self._describe(where, self._classes[name], {"group": group})

    def _describe(self, where: str, entry: DatasetClass, given: dict[str, Any]) -> None:
        content = validated(where, ClassContent, given)
        clean_text(where, content.description or "", self.limits)
        for key in given:
            setattr(entry, key, getattr(content, key))

    def _offer_class(self, where: str, name: str) -> DatasetClass:
        """A class that is given again and again passes no limit on classes."""
        self._offered_classes += 1
        limit = max(self.limits.examples, 2 * self.limits.classes)
        check_count(where, self._offered_classes, limit, "entries for classes", self.limits)
        return self._class(where, name)

    def _class(self, where: str, label: str) -> DatasetClass:
        if label in self._by_label:
            return self._by_label[label]
        try:
            name = clean_name(label)
        except ValueError as error:
            raise FileError(
                where, f"{quoted(label)} cannot name a class: {error}.", code="bad_class_name"
            ) from None
        if name not in self._classes:
            if len(self._classes) >= self.limits.classes:
                raise FileError(
                    where,
                    f"a project holds at most {self.limits.classes:,} classes. Check that the option "
                    "label_column names the labels, or raise INTENTLY_MAX_CLASSES.",
                    code="too_many_classes",
                    limit=self.limits.classes,
                )
            self._classes[name] = DatasetClass(name)
            self._texts[name] = {}
        self._by_label[label] = self._classes[name]
        return self._classes[name]
