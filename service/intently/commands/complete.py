from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from intently.commands.common import DatabaseUrl, option, plain_errors, read_settings


def complete(
    release: Annotated[Path, option("from", "The wheel of Intently 0.5.0, or its checkout.", exists=True)],
    models: Annotated[
        list[Path] | None,
        typer.Argument(help="Model folders or ZIPs of them. With none, the database's models.", exists=True),
    ] = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Give models that 0.5.0 trained on a built-in one the weights that they borrow from it."""
    from intently.store.database import Database
    from intently.store.migrate import migrate

    with plain_errors():
        for path in models or []:
            typer.echo(f"{path} is whole now." if _complete(path, release) else f"{path} was whole already.")
        if not models:
            with closing(Database(read_settings(database_url=database_url).database_url)) as database:
                was_migrated = migrate(database, earlier_release=release)
            typer.echo(
                f"The database {'was migrated' if was_migrated else 'is up to date'}, with whole models."
            )


def _complete(path: Path, release: Path) -> bool:
    from intently.whole_file import written_whole
    from intently_models.artifact import completion

    if path.is_dir():
        return completion.complete(path, release)
    before = path.read_bytes()
    after, _ = completion.completed(before, release)
    if after != before:
        with written_whole(path) as draft:
            draft.write_bytes(after)
    return after != before
