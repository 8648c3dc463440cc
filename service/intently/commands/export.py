from pathlib import Path
from typing import Annotated

import typer

from intently.commands.common import DatabaseUrl, ProjectOption, option, plain_errors, read_settings
from intently.errors import Invalid


def export(
    path: Annotated[Path | None, typer.Argument(help="With none, standard output.")] = None,
    project: ProjectOption = "default",
    format: Annotated[
        str | None, option("format", "jsonl, csv, rasa or json. By default the path's suffix, else jsonl.")
    ] = None,
    revision: Annotated[int | None, option("revision", "The project as it was then.", min=0)] = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Write the project's classes and examples. Only json holds everything, settings included."""
    from intently.formats import WRITERS
    from intently.service import Service

    by_suffix = {writer.suffix: name for name, writer in WRITERS.items()}
    suffix = path.suffix.lower().replace(".yaml", ".yml") if path else ""
    wanted = format or by_suffix.get(suffix, suffix or "jsonl")
    with plain_errors():
        chosen = next((name for name in WRITERS if name == wanted), None)
        if chosen is None:
            raise Invalid(f"Intently does not export {wanted!r}. Pass --format: {', '.join(WRITERS)}.")
        with Service(read_settings(database_url=database_url)) as service:
            content = service.exporter.run(project, chosen, revision).value
        if path and path != Path("-"):
            path.write_bytes(content)
        else:
            typer.echo(content, nl=False)
