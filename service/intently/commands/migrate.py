from contextlib import closing

import typer

from intently.commands.common import DatabaseUrl, plain_errors, read_settings


def migrate(database_url: DatabaseUrl = None) -> None:
    """Bring the database's schema up to date. `serve` does so too."""
    from intently.store import migrate as migrations
    from intently.store.database import Database

    with plain_errors(), closing(Database(read_settings(database_url=database_url).database_url)) as database:
        typer.echo(
            "The database was migrated." if migrations.migrate(database) else "The database is up to date."
        )
