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
    from intently.quality.checks import Result
    from intently.quality.evaluation import EvaluationRun
    from intently.quality.summary import Findings
    from intently.schemas.evaluation import EvaluationRequest
    from intently.schemas.transfer import FileOptions
    from intently.service import Service

BELOW_FLOOR = 3  # the exit status; 1 is an error, and 2 a wrong flag
_GATE = {"rich_help_panel": f"Checks (if one fails, the exit status is {BELOW_FLOOR})"}
_FLOOR = {"min": 0, "max": 1, **_GATE}
_FLOORS = ("accuracy", "macro_f1", "out_of_scope_recall", "coverage", "precision", "class_recall")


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
    min_coverage: Annotated[
        float | None, option("min-coverage", "Of in-scope queries, those that get a label.", **_FLOOR)
    ] = None,
    min_precision: Annotated[
        float | None, option("min-precision", "Of the labels that are given, the right ones.", **_FLOOR)
    ] = None,
    min_class_recall: Annotated[
        float | None,
        option("min-class-recall", "Of each class's queries, those that get its label.", **_FLOOR),
    ] = None,
    must_pass: Annotated[
        Path | None, option("must-pass", "Labelled texts, each of which must get its label.", **_GATE)
    ] = None,
    baseline: Annotated[
        str | None,
        option("baseline", "A revision, a project, or a file from --json. No query may get worse.", **_GATE),
    ] = None,
    max_worse: Annotated[int, option("max-worse", "But for so many.", min=0, **_GATE)] = 0,
    junit: Annotated[
        Path | None, option("junit", "Write the checks to this file as JUnit XML.", **_GATE)
    ] = None,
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
    database_url: DatabaseUrl = None,
) -> None:
    """Measure a project on a test set, or by cross-validation. It reads the database, and needs no server."""
    from intently.quality import checks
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
        service = stored = None
        if not data or (baseline and not Path(baseline).is_file()):
            service = stored = stack.enter_context(Service(read_settings(database_url=database_url)))
        if data or service is None:
            scratch = f"sqlite:///{stack.enter_context(TemporaryDirectory())}/intently.db"
            service = stack.enter_context(
                Service(read_settings().model_copy(update={"database_url": scratch}))
            )
        if data:
            dataset = _read(service, data, options)
            dataset.settings = {"multi_label": dataset.multi_label} | (dataset.settings or {})
            with files.progress_bar("Encoding") as progress:
                service.importer.run(Target(project), dataset, ImportOptions(settings=True), progress)

        if test_set:
            request = _asking(request, _read(service, test_set, options))
        model_ids = [name and _model_id(service, project, name) for name in (model, against)]
        asked = [
            request.model_copy(update={"model": key}) for key in (model_ids if against else model_ids[:1])
        ]
        runs = [_run(service, project, one) for one in asked]
        findings, results = Findings.of(*runs), list(map(checks.Result.of, runs[0].predictions))

        found = list(
            checks.floor_checks(
                findings.evaluation, {name: context.params[f"min_{name}"] for name in _FLOORS}
            )
        )
        worse = []
        if must_pass:
            required = _run(service, project, _asking(asked[0], _read(service, must_pass, options)))
            found += checks.required_checks(list(map(checks.Result.of, required.predictions)))
        if baseline:
            earlier = _baseline_results(stored, project, baseline, request)
            worse = checks.regressions(results, earlier)
            found += checks.baseline_checks(results, earlier, max_worse)
        if found:
            found += checks.label_checks(findings.evaluation)

        listed = {"results": [one._asdict() for one in results], "worse": [one._asdict() for one in worse]}
        typer.echo(findings.as_json(**listed) if as_json else "\n".join(_lines(findings, worse)))
        if html:
            html.write_text(render(findings), encoding="utf-8")
        if junit:
            junit.write_bytes(checks.junit_xml(project, found))
    if failures := [f"Failed: {files.printable(one.failure)}" for one in found if one.failure]:
        typer.echo("\n".join(failures), err=True)
        raise typer.Exit(BELOW_FLOOR)


def _run(service: "Service", project: str, request: "EvaluationRequest") -> "EvaluationRun":
    with files.progress_bar("Classifying") as progress:
        return service.evaluator.run(project, request, progress)


def _asking(request: "EvaluationRequest", dataset: "Dataset") -> "EvaluationRequest":
    rows: list[dict[str, object]] = [{"text": text, "label": label} for text, label in dataset.rows()]
    if dataset.multi_label:
        rows = [{"text": text, "labels": labels} for text, labels in dataset.multi_label_rows()]
    return request.model_validate(request.model_dump(exclude={"examples"}) | {"examples": rows})


def _baseline_results(
    service: "Service | None", project: str, baseline: str, request: "EvaluationRequest"
) -> "list[Result]":
    from pydantic import BaseModel, ValidationError

    from intently.quality.checks import Result

    class EarlierRun(BaseModel):
        results: list[Result]

    if service is None or Path(baseline).is_file():
        try:
            return EarlierRun.model_validate_json(Path(baseline).read_text(encoding="utf-8-sig")).results
        except (ValidationError, UnicodeDecodeError):
            raise Invalid(
                f"{baseline} is no earlier result. Write one with `intently evaluate --json`."
            ) from None
    if baseline.isascii() and baseline.isdigit():
        request = request.model_copy(update={"revision": int(baseline)})
    else:
        project = baseline.removeprefix("project:")
    return list(map(Result.of, _run(service, project, request).predictions))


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
    from intently_models.artifact.folder import built_in_models, find_model, read_manifest

    if name in built_in_models():
        return read_manifest(find_model(name)).name
    if Path(name).is_dir():
        return service.models.store(Path(name), service.projects.row(project).id)
    return name


def _lines(findings: "Findings", worse: "list[Result]") -> Iterator[str]:
    from intently.quality.summary import percent

    evaluation, rows = findings.evaluation, findings.figures()
    yield findings.headline()
    yield ""
    width = max(len(cell) for row in rows for cell in row[1:]) + 2
    for name, *cells in rows:
        yield f"{name:28}" + "".join(f"{cell:>{width}}" for cell in cells)
    yield ""
    yield from map(files.printable, findings.remarks())
    if worse:
        yield f"\nWorse than the baseline: {len(worse):,}"
        yield from (f"  {files.printable(one.described())}" for one in worse)
    if weak := [one for one in evaluation.classes[:5] if one.support and one.f1 < 1]:
        yield "\nThe weakest classes (precision, recall)"
        for one in weak:
            yield f"{percent(one.precision):>8}{percent(one.recall):>8}  {files.printable(one.label)}"
    if evaluation.confused:
        yield "\nThe most confused"
        for cell in evaluation.confused[:5]:
            yield f"{cell.count:8,}  {files.printable(cell.label)} -> {files.printable(cell.predicted)}"
