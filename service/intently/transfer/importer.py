import threading
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from intently.catalog.writer import Writer
from intently.formats import Dataset, FileError, ReadLimits, read_dataset
from intently.formats.errors import quoted
from intently.registry.encoding_store import Progress
from intently.schemas.classes import CLASS_FIELDS, LISTED_COPIES, Example, NewClass, fields_of, given_fields
from intently.schemas.common import Target
from intently.schemas.projects import ProjectPatch
from intently.schemas.transfer import FileOptions, ImportOptions, ImportReport, SkippedEntry
from intently.settings import Settings
from intently.store import examples, projects
from intently.store.database import Database
from intently.store.plan import Draft, Plan
from intently.store.write import Write
from intently.transfer.changes import class_changes, differences

LISTED = 1000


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
        with self._database.read() as connection:
            rivals = _rivals(connection, project.id, plan) if project else []
        return _report(
            dataset, options, plan, _settings_of(project), rivals, project.revision if project else 0
        )

    def run(
        self, target: Target, dataset: Dataset, options: ImportOptions, progress: Progress | None = None
    ) -> ImportReport:
        """All or nothing, in one revision. The project answers as before until then."""
        if options.dry_run:
            return self.preview(target, dataset, options)

        def finish(write: Write, plan: Plan) -> tuple[Plan, dict[str, Any], list[Example]]:
            before = _settings_of(write.project)
            write.configure(**_settings(dataset, options, before) or {})
            return plan, before, _rivals(write.connection, write.project.id, plan)

        stored = self._writer.store(target, _draft(dataset, options), finish, progress)
        return _report(dataset, options, *stored.value, stored.revision)


def _draft(dataset: Dataset, options: ImportOptions) -> Draft:
    """What a file does not say stays unset, so that a spreadsheet does not clear a class's description."""
    if dataset.incomplete and options.mode == "replace":
        raise FileError(
            "",
            f"the file is one page of a longer list: {dataset.incomplete}. Replacing would delete the "
            "classes of the other pages. Fetch the whole list, or merge each page.",
            code="incomplete_file",
        )
    is_export = dataset.settings is not None  # which says everything, and so also what is cleared
    said = fields_of if is_export else given_fields
    classes = [
        NewClass.model_construct(name=entry.name, examples=entry.examples, **said(entry))
        for entry in dataset.classes
    ]
    return Draft(classes, dataset.out_of_scope, options.mode, is_export)


def _rivals(connection: sa.Connection, project_id: int, plan: Plan) -> list[Example]:
    """Of the examples that were there and stay, so that it is the same before the write and after."""
    gone = {example.id for example in plan.removed_examples}.union(
        *(c.examples for c in plan.removed_classes)
    )
    new, found = set(plan.new_examples), examples.elsewhere(connection, project_id, plan.new_examples)
    kept = (
        example for example in found if example.id not in gone and (example.label, example.text) not in new
    )
    return list(kept)[:LISTED_COPIES]


def _settings_of(project: projects.Project | None) -> dict[str, Any]:
    return {name: getattr(project or ProjectPatch(), name) for name in ProjectPatch.model_fields}


def _settings(dataset: Dataset, options: ImportOptions, before: dict[str, Any]) -> dict[str, Any] | None:
    """A shorter history would be deleted at once, and the import could then not be undone."""
    if not options.settings or dataset.settings is None:
        return None
    return {
        name: max(value, before[name]) if name == "history_days" else value
        for name, value in dataset.settings.items()
    }


def _report(
    dataset: Dataset,
    options: ImportOptions,
    plan: Plan,
    before: dict[str, Any],
    rivals: list[Example],
    revision: int,
) -> ImportReport:
    warnings, settings, changes = (
        list(dataset.warnings),
        _settings(dataset, options, before),
        class_changes(plan),
    )
    if settings and dataset.settings and settings != dataset.settings:
        warnings.append(
            f"The file's history_days is {dataset.settings['history_days']}, and the project keeps its "
            f"{before['history_days']}: an import never deletes history. Lower it in the project's settings."
        )
    if rivals and not (before | (settings or {}))["multi_label"]:
        held = f"{quoted(rivals[0].text)} in {quoted(rivals[0].label or 'out of scope')}"
        warnings.append(f"The project has some of these texts under another label too, such as {held}.")
    if dataset.model:
        warnings.append(
            f"The file was saved with the model {quoted(dataset.model)}. The project keeps its own."
        )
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
        classes_changed=sum(change.change == "changed" and change.name is not None for change in changes),
        changes=changes[:LISTED],
        changes_total=len(changes),
        fields_overwritten=sum(
            field.old != CLASS_FIELDS[field.name] for change in changes for field in change.fields
        ),
        settings=settings,
        setting_changes=differences(before, settings or {}),
        elsewhere=rivals,
        ambiguous_labels=dataset.ambiguous_labels,
        skipped=[SkippedEntry(**asdict(entry)) for entry in dataset.skipped[:LISTED]],
        skipped_total=len(dataset.skipped),
        warnings=warnings,
        revision=revision,
    )
