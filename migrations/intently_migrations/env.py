import importlib
import pkgutil

import sqlalchemy as sa
from alembic import context

import intently.store
from intently.settings import Settings
from intently.store.database import Database
from intently.store.migrate import exclusively
from intently.store.tables import metadata


def run(connection: sa.Connection) -> None:
    context.configure(connection=connection, target_metadata=metadata, render_as_batch=True)
    context.config.attributes["is_new_database"] = not context.get_context().get_current_heads()
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    # Alembic's own command line compares the database with every table, wherever in the store it is defined.
    for module in pkgutil.walk_packages(intently.store.__path__, "intently.store."):
        importlib.import_module(module.name)
    with exclusively(Database(Settings().database_url)) as connection:
        run(connection)
