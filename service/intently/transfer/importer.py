import threading
from collections import defaultdict
from dataclasses import asdict
from typing import Any, Literal

from intently.catalog.writer import Writer
from intently.formats import Dataset, ReadLimits, read_dataset
from intently.registry.encoding_store import Progress
from intently.schemas.classes import NewClass
from intently.schemas.common import Target
from intently.schemas.transfer import ClassChange, FileOptions, ImportOptions, ImportReport, SkippedEntry
from intently.settings import Settings
from intently.store import projects
from intently.store.database import Database
from intently.store.plan import Draft, Plan
from intently.store.write import Write

LISTED = 1000
SAMPLE = 3


class Importer:
    def __init__(self, database: Database, writer: Writer, settings: Settings) -> None:
        self._database = database
        self._writer = writer
        self.limits = ReadLimits.from_settings(settings)
        self._reading = threading.Lock()  # two at once would be no quicker, and take twice the memory

    def read(self, data: bytes, options: FileOptions) -> Dataset:
        with self._reading:
            return read_dataset(data, options.for_reader(), self.limits)

    def preview(self, target: Target, dataset: Dataset, options: ImportOptions) -> ImportReport:
        # The revision first: if a write comes in between, importing with it as `if_revision` is refused.
        with self._database.read() as connection:
            project = projects.find(connection, target.project)
        plan = self._writer.plan(target, _draft(dataset, options))
        return _report(dataset, options, plan, project.revision if project else 0)

    def run(
        self, target: Target, dataset: Dataset, options: ImportOptions, progress: Progress | None = None
    ) -> ImportReport:
        """All or nothing, in one revision. The project answers as before until then."""
        if options.dry_run:
            return self.preview(target, dataset, options)

        def finish(write: Write, plan: Plan) -> Plan:
            write.configure(**_settings(dataset, options) or {})
            return plan

        stored = self._writer.store(target, _draft(dataset, options), finish, progress)
        return _report(dataset, options, stored.value, stored.revision)


def _draft(dataset: Dataset, options: ImportOptions) -> Draft:
    """What a file does not say stays unset, so that a spreadsheet does not clear a class's description."""
    is_export = dataset.settings is not None  # which says everything, and so also what is cleared
    classes = [
        NewClass.model_construct(
            **{name: value for name, value in vars(entry).items() if is_export or value is not None}
        )
        for entry in dataset.classes
    ]
    return Draft(classes, dataset.out_of_scope, options.mode, is_export)


def _settings(dataset: Dataset, options: ImportOptions) -> dict[str, Any] | None:
    return dataset.settings if options.settings else None


def _report(dataset: Dataset, options: ImportOptions, plan: Plan, revision: int) -> ImportReport:
    warnings = list(dataset.warnings)
    if dataset.settings and not options.settings:
        warnings.append("The file's project settings were not imported. The option `settings` takes them.")
    if options.settings and not dataset.settings:
        warnings.append("The file holds no project settings. Only the `json` export has them.")
    return ImportReport(
        format=dataset.format or "",
        mode=options.mode,
        dry_run=options.dry_run,
        classes=len(dataset.classes),
        examples=sum(len(entry.examples) for entry in dataset.classes),
        out_of_scope=len(dataset.out_of_scope),
        multi_label=dataset.multi_label,
        added=plan.added,
        removed=plan.removed,
        classes_added=len(plan.new_classes),
        classes_removed=len(plan.removed_classes),
        changes=_changes(plan),
        settings=_settings(dataset, options),
        skipped=[SkippedEntry(**asdict(entry)) for entry in dataset.skipped[:LISTED]],
        skipped_total=len(dataset.skipped),
        warnings=warnings,
        revision=revision,
    )


def _changes(plan: Plan) -> list[ClassChange]:
    coming: dict[str | None, list[str]] = defaultdict(list)
    going: dict[str | None, list[str]] = defaultdict(list)
    names: dict[int | None, str] = {class_id: name for name, class_id in plan.class_ids.items()}
    for label, text in plan.new_examples:
        coming[label].append(text)
    for example in plan.removed_examples:
        going[names.get(example.class_id)].append(example.text)
    for stored in plan.removed_classes:
        going[stored.name] = list(stored.examples.values())

    kinds: dict[str | None, Literal["added", "changed", "removed"]]
    kinds = {stored.name: "removed" for stored in plan.removed_classes}
    new = dict.fromkeys(draft.name for draft in plan.new_classes)
    for name in [*going, *coming, *(stored.name for stored, _ in plan.changed_classes)]:
        if name not in new:
            kinds.setdefault(name, "changed")
    kinds.update(dict.fromkeys(new, "added"))
    return [
        ClassChange(
            name=name,
            change=kind,
            added=len(coming[name]),
            removed=len(going[name]),
            sample=(coming[name] or going[name])[:SAMPLE],
        )
        for name, kind in list(kinds.items())[:LISTED]
    ]
