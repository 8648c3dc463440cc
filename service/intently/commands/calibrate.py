from pathlib import Path
from typing import Annotated

import typer

from intently.commands import files
from intently.commands.common import (
    Author,
    DatabaseUrl,
    DryRun,
    IfRevision,
    ModelName,
    ProjectOption,
    opened,
    option,
    target,
)


def calibrate(
    context: typer.Context,
    sample: Annotated[
        Path, typer.Argument(help="A table of random live queries. A blank label is out of scope.")
    ],
    project: ProjectOption = "default",
    precision: Annotated[float, option("precision", "The share of labels that must be right.")] = 0.95,
    dry_run: DryRun = False,
    if_revision: IfRevision = None,
    author: Author = None,
    as_json: files.AsJson = False,
    text_column: files.TextColumn = None,
    label_column: files.LabelColumn = None,
    subject_column: files.SubjectColumn = None,
    header: files.Header = None,
    delimiter: files.Delimiter = None,
    sheet: files.Sheet = None,
    encoding: files.Encoding = None,
    model: ModelName = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Fit confidence, and set the threshold that answers most while it keeps a precision."""
    from intently.labelling.inputs import open_input
    from intently.labelling.sample import labelled_queries
    from intently.schemas.evaluation import CalibrationRequest
    from intently.schemas.transfer import FileOptions

    with opened(database_url, model) as service:
        reading = FileOptions.model_validate(files.file_flags(context)).for_reader()
        rows = list(labelled_queries(open_input(sample, reading, service.importer.limits), label_column))
        request = CalibrationRequest.model_validate({"examples": rows, "precision": precision})
        writing = target(project, if_revision, author, "calibrate")
        with files.progress_bar("Classifying") as progress:
            result = service.evaluator.calibrate(writing, request, dry_run, progress)
    if as_json:
        typer.echo(result.model_dump_json())
        return
    guarantee = result.guarantee
    typer.echo(
        f"{'Would set' if dry_run else 'Set'} the threshold to {result.threshold}, which answers "
        f"{guarantee.coverage:.1%} of {guarantee.queries:,} queries. With 90% certainty, at least "
        f"{guarantee.precision:.1%} of the labels are right. Revision {result.revision}."
    )
    for warning in result.warnings:
        typer.echo(files.printable(warning), err=True)
