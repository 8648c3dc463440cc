"""The commands for messages that have no labels."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from intently.commands import files
from intently.commands.common import DatabaseUrl, ModelName, ProjectOption, opened, option, target
from intently.commands.files import printable

SHOWN = 3  # queries of a group

app = typer.Typer(help="Upload, list and delete messages that have no labels.", no_args_is_help=True)


@app.command()
def upload(
    context: typer.Context,
    path: Annotated[Path, typer.Argument(help="A text a line, a table, JSON or mail; - is standard input.")],
    project: ProjectOption = "default",
    as_json: files.AsJson = False,
    text_column: files.TextColumn = None,
    subject_column: files.SubjectColumn = None,
    header: files.Header = None,
    delimiter: files.Delimiter = None,
    sheet: files.Sheet = None,
    encoding: files.Encoding = None,
    model: ModelName = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Store a file's messages, all or none."""
    from intently.formats import pack_path
    from intently.schemas.transfer import FileOptions

    with opened(database_url, model) as service:
        limits = service.uploads.limits
        data = (
            sys.stdin.buffer.read(limits.packed_bytes + 1) if path == Path("-") else pack_path(path, limits)
        )
        pile = service.uploads.read(data, FileOptions.model_validate(files.file_flags(context)))
        with files.progress_bar("Reading") as progress:
            report = service.uploads.store(target(project, None, None, "upload_queries"), pile, progress)
    summary = (
        f"Read {report.received:,} texts: new {report.added:,}, repeats {report.repeats:,}, masked "
        f"{report.redacted:,}, skipped {report.skipped_total:,}. The project has {report.total:,} queries."
    )
    typer.echo(report.model_dump_json() if as_json else summary)


@app.command("list")
def list_queries(
    project: ProjectOption = "default",
    limit: Annotated[int, option("limit", "How many to list.", min=0)] = 100,
    database_url: DatabaseUrl = None,
) -> None:
    """Print the uploaded and logged queries as lines of JSON, oldest first."""
    from intently.schemas.common import Window

    with opened(database_url) as service:
        for query in service.uploads.search(project, "", Window(limit)).value.items:
            typer.echo(query.model_dump_json())


@app.command()
def delete(project: ProjectOption = "default", database_url: DatabaseUrl = None) -> None:
    """Delete every uploaded and logged query."""
    with opened(database_url) as service:
        service.uploads.delete_all(target(project, None, None, "delete_queries"))
    typer.echo("Deleted.")


def discover(
    project: ProjectOption = "default",
    groups: Annotated[
        int | None, option("groups", "How many to make. By default, as many as fit best.")
    ] = None,
    out: Annotated[
        Path | None, option("out", "Write each new group's most typical queries here, to correct and import.")
    ] = None,
    examples: Annotated[int, option("examples", "How many of each group --out writes.", min=1)] = 10,
    as_json: files.AsJson = False,
    model: ModelName = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Sort a project's queries into intents. Nothing is stored."""
    from intently.formats import WRITERS, Dataset, DatasetClass, ExportFormat, write_dataset
    from intently.schemas.queries import DiscoverRequest

    with opened(database_url, model) as service:
        with files.progress_bar("Grouping") as progress:
            found = service.intent_finder.run(project, DiscoverRequest(groups=groups), progress).value
        if out:
            classes = [
                DatasetClass(group.name, [one.text for one in group.queries if not one.outlier][:examples])
                for group in found.groups
                if group.nearest_class is None
            ]
            chosen: ExportFormat = next(
                (name for name, writer in WRITERS.items() if writer.suffix == out.suffix.lower()), "csv"
            )
            out.write_bytes(write_dataset(Dataset(classes), chosen))
    if as_json:
        typer.echo(found.model_dump_json())
        return
    typer.echo(f"Groups among {found.queries:,} queries: {len(found.groups):,}.")
    for group in found.groups:
        known = f" (the class {group.nearest_class})" if group.nearest_class else ""
        typer.echo(printable(f"{group.size:7,}  {group.name}{known}"))
        for query in group.queries[:SHOWN]:
            typer.echo(f"           {printable(query.text[:100])}")


def stats(
    project: ProjectOption = "default",
    days: Annotated[int, option("days", "Up to today.", min=1, max=400)] = 30,
    as_json: files.AsJson = False,
    database_url: DatabaseUrl = None,
) -> None:
    """Show how many queries came each day, and how they were answered."""
    from intently.quality.summary import percent

    with opened(database_url) as service:
        found = service.stats.read(project, days).value
    lines = ["day\tqueries\tanswered\tambiguous\trefused\tconfidence\tprecision"]
    for day in found.days:
        shares = day.answered, day.ambiguous, day.refused, day.mean_confidence, day.precision
        lines += ["\t".join([str(day.day), str(day.queries), *map(percent, shares)])] * bool(
            day.queries or day.feedback
        )
    typer.echo(found.model_dump_json() if as_json else "\n".join(lines))
