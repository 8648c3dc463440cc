from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from intently.commands import files
from intently.commands.common import DatabaseUrl, ProjectOption, option, plain_errors, read_settings
from intently.errors import IntentlyError, Invalid

if TYPE_CHECKING:
    from intently.formats import Dataset
    from intently.quality.summary import Findings
    from intently.schemas.transfer import FileOptions
    from intently.service import Service

BELOW_FLOOR = 3  # the exit status; 1 is an error, and 2 a wrong flag
_FLOOR = {"min": 0, "max": 1, "rich_help_panel": f"Floors (below one, the exit status is {BELOW_FLOOR})"}


def evaluate(
    context: typer.Context,
    test_set: Annotated[
        Path | None, typer.Argument(help="Labelled texts in any format. With none, cross-validate.")
    ] = None,
    project: ProjectOption = "default",
    data: Annotated[
        Path | None, option("data", "Take the examples from this file, and leave the database alone.")
    ] = None,
    # Not INTENTLY_MODEL: that is the default, which must not override a project's active model.
    model: Annotated[
        str | None, typer.Option(help="In place of the project's: an id, a built-in name or a folder.")
    ] = None,
    against: Annotated[str | None, option("against", "A second model, to compare it with.")] = None,
    html: Annotated[Path | None, option("html", "Write a report with plots to this file.")] = None,
    as_json: files.AsJson = False,
    threshold: Annotated[float | None, option("threshold", "The confidence that a label needs.")] = None,
    retriever: Annotated[str | None, option("retriever", "faiss, bm25 or hybrid.")] = None,
    precision: Annotated[float, option("precision", "Suggest a threshold that gives this.")] = 0.95,
    folds: Annotated[int, option("folds", "Of the cross-validation.")] = 10,
    max_examples: Annotated[int, option("max-examples", "The most that cross-validation asks.")] = 5000,
    seed: Annotated[int, option("seed", "Of the folds.")] = 0,
    min_accuracy: Annotated[float | None, option("min-accuracy", "From 0 to 1.", **_FLOOR)] = None,
    min_macro_f1: Annotated[float | None, option("min-macro-f1", "From 0 to 1.", **_FLOOR)] = None,
    min_out_of_scope_recall: Annotated[
        float | None, option("min-out-of-scope-recall", "From 0 to 1.", **_FLOOR)
    ] = None,
    format: files.Format = None,
    language: files.Language = None,
    text_column: files.TextColumn = None,
    label_column: files.LabelColumn = None,
    header: files.Header = None,
    blank_labels: files.BlankLabels = "skip",
    delimiter: files.Delimiter = None,
    sheet: files.Sheet = None,
    encoding: files.Encoding = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Measure a project on a test set, or by cross-validation. It reads the database, and needs no server."""
    from intently.quality.report import render
    from intently.quality.summary import Findings
    from intently.schemas.common import Target
    from intently.schemas.evaluation import EvaluationRequest
    from intently.schemas.transfer import FileOptions, ImportOptions
    from intently.service import Service

    flags = ("threshold", "retriever", "precision", "folds", "max_examples", "seed")
    with plain_errors(), ExitStack() as stack:
        request = EvaluationRequest.model_validate({name: context.params[name] for name in flags})
        options = FileOptions.model_validate(files.file_flags(context))
        if data:
            database_url = f"sqlite:///{stack.enter_context(TemporaryDirectory())}/intently.db"
        service = stack.enter_context(Service(read_settings(database_url=database_url)))
        if test_set:
            rows = [{"text": t, "label": label} for t, label in _read(service, test_set, options).rows()]
            request = EvaluationRequest.model_validate(request.model_dump() | {"examples": rows})
        if data:
            dataset = _read(service, data, options)
            with files.progress_bar("Encoding") as progress:
                service.importer.run(Target(project), dataset, ImportOptions(settings=True), progress)
        model_ids = [name and _model_id(service, project, name) for name in (model, against)]
        runs = []
        for model_id in model_ids if against else model_ids[:1]:
            with files.progress_bar("Classifying") as progress:
                asked = request.model_copy(update={"model": model_id})
                runs.append(service.evaluator.run(project, asked, progress))
        findings = Findings.of(*runs)
        typer.echo(findings.as_json() if as_json else "\n".join(_lines(findings)))
        if html:
            html.write_text(render(findings), encoding="utf-8")

    floors = {
        "accuracy": min_accuracy,
        "macro_f1": min_macro_f1,
        "out_of_scope_recall": min_out_of_scope_recall,
    }
    if failures := list(_below(findings, floors)):
        typer.echo("\n".join(failures), err=True)
        raise typer.Exit(BELOW_FLOOR)


def _read(service: "Service", path: Path, options: "FileOptions") -> "Dataset":
    try:
        dataset = files.read_file(service, path, options)
    except IntentlyError as error:
        raise Invalid(f"{path}: {error}") from error
    if dataset.skipped:
        first = files.printable(f"{dataset.skipped[0].where}: {dataset.skipped[0].why}")
        typer.echo(f"{path}: skipped {len(dataset.skipped):,}, from {first}.", err=True)
    return dataset


def _model_id(service: "Service", project: str, name: str) -> str:
    """A folder is stored with the project, as an uploaded one is. Nothing is activated."""
    from intently_models.artifact.folder import built_in_models, read_manifest

    if folder := built_in_models().get(name):
        return read_manifest(folder).name
    if Path(name).is_dir():
        return service.models.store(Path(name), service.projects.row(project).id)
    return name


def _below(findings: "Findings", floors: dict[str, float | None]) -> Iterator[str]:
    for name, floor in floors.items():
        value = getattr(findings.evaluation, name)
        if floor is not None and value is None:
            yield f"Failed: {name} has a floor, but no example was asked that measures it."
        elif floor is not None and value < floor:
            yield f"Failed: {name} is {value:.4f}, below the floor of {floor}."


def _lines(findings: "Findings") -> Iterator[str]:
    from intently.quality.summary import percent

    evaluation, rows = findings.evaluation, findings.figures()
    yield findings.headline()
    yield ""
    width = max(len(cell) for row in rows for cell in row[1:]) + 2
    for name, *cells in rows:
        yield f"{name:28}" + "".join(f"{cell:>{width}}" for cell in cells)
    yield ""
    yield from map(files.printable, findings.remarks())
    if weak := [one for one in evaluation.classes[:5] if one.support and one.f1 < 1]:
        yield "\nThe weakest classes (precision, recall)"
        for one in weak:
            yield f"{percent(one.precision):>8}{percent(one.recall):>8}  {files.printable(one.label)}"
    if evaluation.confused:
        yield "\nThe most confused"
        for cell in evaluation.confused[:5]:
            yield f"{cell.count:8,}  {files.printable(cell.label)} -> {files.printable(cell.predicted)}"
