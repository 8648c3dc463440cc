"""The commands that read a project's history, take writes back, promote and erase."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from intently.commands.common import (
    Author,
    DatabaseUrl,
    DryRun,
    IfRevision,
    ProjectOption,
    opened,
    option,
    target,
)
from intently.commands.files import AsJson, printable

if TYPE_CHECKING:
    from intently.schemas.history import Applied, Diff

_SIGNS = {"added": "+", "removed": "-", "changed": "~"}


def history(
    project: ProjectOption = "default",
    class_name: Annotated[str, option("class", "Only the writes to this class.")] = "",
    limit: Annotated[int, option("limit", "How many to list.", min=0)] = 20,
    as_json: AsJson = False,
    database_url: DatabaseUrl = None,
) -> None:
    """List a project's writes, newest first."""
    from intently.schemas.common import Window

    with opened(database_url) as service:
        page = service.history.search(project, class_name, Window(limit)).value
    rows = [
        [str(one.revision), f"{one.at:%Y-%m-%d %H:%M}", one.author or "-", one.action, one.summary]
        for one in page.items
    ]
    typer.echo(
        page.model_dump_json() if as_json else "\n".join("\t".join(map(printable, row)) for row in rows)
    )


def diff(
    start: Annotated[int, typer.Argument(metavar="FROM", min=0)],
    end: Annotated[int | None, typer.Argument(metavar="[TO]", min=0, help="By default the latest.")] = None,
    project: ProjectOption = "default",
    as_json: AsJson = False,
    database_url: DatabaseUrl = None,
) -> None:
    """Show what changed between two revisions."""
    with opened(database_url) as service:
        found = service.history.diff(project, start, end).value
    typer.echo(found.model_dump_json() if as_json else "\n".join(_lines(found)))


def revert(
    to: Annotated[int | None, option("to", "Make the project what it was at this revision.")] = None,
    undo: Annotated[int | None, option("undo", "Take back this one write.")] = None,
    project: ProjectOption = "default",
    dry_run: DryRun = False,
    if_revision: IfRevision = None,
    author: Author = None,
    as_json: AsJson = False,
    database_url: DatabaseUrl = None,
) -> None:
    """Go back to a revision, or undo one write. Either is a new revision."""
    from intently.schemas.history import RevertRequest

    with opened(database_url) as service:
        request = RevertRequest(to=to, undo=undo)
        applied = service.history.revert(target(project, if_revision, author, "revert"), request, dry_run)
    queries = {
        "wait for a label again": applied.queries_restored,
        "leave the log again": applied.queries_removed,
    }
    _show(
        applied,
        project,
        as_json,
        [f"Queries that {what}: {count:,}." for what, count in queries.items() if count],
    )


def promote(
    source: Annotated[str, option("from", "The project to copy.")],
    project: ProjectOption = "default",
    revision: Annotated[int | None, option("revision", "Of that project. By default its latest.")] = None,
    dry_run: DryRun = False,
    if_revision: IfRevision = None,
    author: Author = None,
    as_json: AsJson = False,
    database_url: DatabaseUrl = None,
) -> None:
    """Make a project's classes, examples, thresholds and model exactly another's."""
    from intently.schemas.history import PromoteRequest

    with opened(database_url) as service:
        request = PromoteRequest.model_validate({"from": source, "revision": revision})
        applied = service.promotion.run(target(project, if_revision, author, "promote"), request, dry_run)
    pins = f"--revision {applied.from_revision} --if-revision {applied.revision}"
    _show(applied, project, as_json, [f"To make exactly this change, add {pins}"] if dry_run else [])


def erase(
    containing: Annotated[str, typer.Argument(metavar="TEXT", help="Whatever its case and spacing.")],
    project: ProjectOption = "default",
    match: Annotated[
        str, option("match", "words, or substring to find it inside longer words too.")
    ] = "words",
    preview: Annotated[
        str | None, option("preview", "Only if what goes is what that dry run listed.")
    ] = None,
    dry_run: DryRun = False,
    if_revision: IfRevision = None,
    author: Author = None,
    as_json: AsJson = False,
    database_url: DatabaseUrl = None,
) -> None:
    """Remove every example and query that holds a text, from the history too. It cannot be undone."""
    from intently.schemas.history import EraseRequest

    with opened(database_url) as service:
        request = EraseRequest.model_validate({"containing": containing, "match": match, "preview": preview})
        done = service.eraser.run(target(project, if_revision, author, "erase"), request, dry_run)
    counts = ", ".join(
        f"{name} {getattr(done, name):,}" for name in ("examples", "queries", "history", "classes")
    )
    lines = [f"- {found.kind}: {printable(found.text)}" for found in done.matches]
    lines += [f"{'Would erase' if dry_run else 'Erased'}: {counts}.", *map(printable, done.warnings)]
    lines += [f"The model {model} may have been trained on it." for model in done.models]
    if done.matches:
        lines.append(f"To erase only these, add --preview {done.preview}")
    typer.echo(done.model_dump_json() if as_json else "\n".join(lines))


def _show(applied: "Applied", project: str, as_json: bool, notes: list[str]) -> None:
    state = "is still" if applied.dry_run else "is now"
    last = f"The project {project!r} {state} at revision {applied.revision}."
    typer.echo(applied.model_dump_json() if as_json else "\n".join([*_lines(applied), last, *notes]))


def _lines(found: "Diff") -> Iterator[str]:
    for setting in found.settings:
        yield f"~ setting {setting.name}: {setting.old} -> {setting.new}"
    for entry in found.classes:
        old, new = (dict(side or ()) for side in (entry.old, entry.new))
        changes = [
            f", {name}: {old[name]!r} -> {new[name]!r}" for name in old if new and old[name] != new[name]
        ]
        yield printable(f"{_SIGNS[entry.change]} class {entry.name}{''.join(changes)}")
    for example in found.examples:
        sides = (
            f"{printable(side.label)}: {printable(side.text)}" for side in (example.old, example.new) if side
        )
        yield f"{_SIGNS[example.change]} {' -> '.join(sides)}"
    if not (found.settings or found.classes or found.examples):
        yield "No difference."
