import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from intently.commands import files
from intently.commands.common import (
    Author,
    DatabaseUrl,
    DryRun,
    IfRevision,
    ModelName,
    ProjectOption,
    option,
    plain_errors,
    read_settings,
    target,
)

if TYPE_CHECKING:
    from intently.schemas.history import SettingDiff
    from intently.schemas.transfer import ClassChange, ImportReport

SHOWN = 20


def import_data(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="A file, a folder or a ZIP; - is standard input.")],
    project: ProjectOption = "default",
    mode: Annotated[
        str, option("mode", "merge only adds; replace makes the classes and examples those of the file.")
    ] = "merge",
    dry_run: DryRun = False,
    settings: Annotated[bool, option("settings", "Also take the settings of a full JSON export.")] = False,
    if_revision: IfRevision = None,
    author: Author = None,
    as_json: files.AsJson = False,
    format: files.Format = None,
    language: files.Language = None,
    text_column: files.TextColumn = None,
    label_column: files.LabelColumn = None,
    subject_column: files.SubjectColumn = None,
    header: files.Header = None,
    blank_labels: files.BlankLabels = "skip",
    delimiter: files.Delimiter = None,
    sheet: files.Sheet = None,
    encoding: files.Encoding = None,
    layout: files.Layout = "rows",
    label_separator: files.LabelSeparator = None,
    out_of_scope_label: files.OutOfScopeLabel = None,
    model: ModelName = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Import classes and examples, all or none. It writes to the database, and a server sees it at once."""
    from intently.schemas.transfer import ImportOptions
    from intently.service import Service

    flags = {"project": project, "mode": mode, "dry_run": dry_run, "settings": settings}
    with plain_errors():
        options = ImportOptions.model_validate(flags | files.file_flags(context))
        with Service(read_settings(model=model, database_url=database_url)) as service:
            dataset = files.read_file(service, path, options)
            with files.progress_bar("Encoding") as progress:
                report = service.importer.run(
                    target(
                        project,
                        if_revision,
                        author,
                        "import_file",
                        "admin" if settings or mode == "replace" else "write",
                    ),
                    dataset,
                    options,
                    progress,
                )
    typer.echo(report.model_dump_json() if as_json else _summary(report, project))


def _summary(report: "ImportReport", project: str) -> str:
    lines = [
        f"Read {report.format}: classes {report.classes:,}, examples {report.examples:,}, "
        f"out of scope {report.out_of_scope:,}, skipped {report.skipped_total:,}."
    ]
    lines += [f"  skipped {files.printable(f'{one.where}: {one.why}')}" for one in report.skipped[:SHOWN]]
    if report.skipped_total > SHOWN:
        lines.append(f"  and {report.skipped_total - SHOWN:,} more; --json lists up to 1,000")
    lines.append(
        f"{'Would change' if report.dry_run else 'Changed'} the project {project!r}: "
        f"classes +{report.classes_added:,} -{report.classes_removed:,}, "
        f"examples +{report.added:,} -{report.removed:,}. It is at revision {report.revision}."
    )
    if report.dry_run:
        lines += [line for change in report.changes[:SHOWN] for line in _change_lines(change)]
        if report.changes_total > SHOWN:
            lines.append(f"  and {report.changes_total - SHOWN:,} more; --json lists up to 1,000")
    lines += [f"  setting  {_difference(setting)}" for setting in report.setting_changes]
    return "\n".join([*lines, *map(files.printable, report.warnings)])


def _change_lines(change: "ClassChange") -> list[str]:
    details = [f"- {files.printable(text[:80])}" for text in change.removed_sample]
    details += map(_difference, change.fields if change.change == "changed" else ())
    summary = f"  {change.change:8} {files.printable(change.name)}: +{change.added:,} -{change.removed:,}"
    return [summary, *(" " * 11 + detail for detail in details)]


def _difference(field: "SettingDiff") -> str:
    old, new = (json.dumps(value, ensure_ascii=False)[:80] for value in (field.old, field.new))
    return files.printable(f"{field.name}: {old} -> {new}")
