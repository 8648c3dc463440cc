import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from intently.commands.common import DatabaseUrl, option, plain_errors, read_settings

if TYPE_CHECKING:
    from sqlalchemy import Connection

app = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)


@app.command()
def create(
    scope: Annotated[
        Literal["classify", "write", "admin"], option("scope", "Each adds to the last.")
    ] = "classify",
    project: Annotated[
        str | None, option("project", "The one project that it opens. By default, all.")
    ] = None,
    name: Annotated[str | None, option("name", "A note of what it is for.")] = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Print a new key. Only its hash is stored, so it cannot be shown again."""
    from pydantic import TypeAdapter

    from intently.schemas.common import ClassName, ProjectName
    from intently.store import keys

    with _changing_keys(database_url) as connection:
        project = TypeAdapter(ProjectName | None).validate_python(project)
        name = TypeAdapter(ClassName | None).validate_python(name)
        secret = keys.create(connection, scope, project, name)
    typer.echo(secret)


@app.command("list")
def list_keys(database_url: DatabaseUrl = None) -> None:
    """Show each key's id, scope, project, date and name."""
    from intently.store import keys
    from intently.store.migrate import open_database

    with (
        plain_errors(),
        closing(open_database(read_settings(database_url=database_url).database_url)) as database,
        database.read() as connection,
    ):
        for key in keys.every(connection):
            fields = [key.id, key.scope, key.project or "*", f"{key.created_at:%Y-%m-%d}", key.name or ""]
            typer.echo("\t".join(" ".join(field.split()) for field in fields))


@app.command()
def revoke(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="As `list` shows it, or the key itself.")],
    database_url: DatabaseUrl = None,
) -> None:
    """End a key, on every server."""
    from intently.store import keys

    with _changing_keys(database_url) as connection:
        keys.revoke(connection, keys.id_in(key_id))
        was_last = not keys.every(connection)
    typer.echo("Revoked.")
    if was_last:
        typer.echo("It was the last. Servers still ask for a key, until `intently keys unlock`.", err=True)


@app.command()
def unlock(database_url: DatabaseUrl = None) -> None:
    """With no keys left, let a server on loopback take requests without one again."""
    from intently.store import keys

    with _changing_keys(database_url) as connection:
        keys.unlock(connection)
    typer.echo("Unlocked.")


@contextmanager
def _changing_keys(database_url: str | None) -> Iterator["Connection"]:
    from intently.store.keys import REFRESH_SECONDS
    from intently.store.migrate import open_database

    with (
        plain_errors(),
        closing(open_database(read_settings(database_url=database_url).database_url)) as database,
        database.write() as connection,
    ):
        yield connection
    time.sleep(2 * REFRESH_SECONDS)  # so that running servers know of the change when the command returns
