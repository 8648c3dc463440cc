"""New built-in models, and a new head for every model.

Users' own models keep their networks, and so their exports, encodings and logged vectors. A server without
PyTorch could not make those exports again.
"""

import sqlalchemy as sa
from alembic import op

from intently_migrations.successors import drop_verdicts_of_unfinished_jobs, find_successors, replace_models
from intently_models.artifact.upgrade import EARLIER_BUILT_INS

revision = "0010"
down_revision = "0009"

SUCCESSORS = {
    "fast": "builtin-fast-6",
    "tiny": "builtin-tiny-3",
    "accurate": "builtin-accurate-6",
    "multilingual": "builtin-multilingual-5",
}


def upgrade() -> None:
    connection = op.get_bind()
    successors = find_successors(connection, SUCCESSORS)
    replace_models(connection, successors)
    drop_what_replaced_models_computed(connection, list(successors))
    drop_verdicts_of_unfinished_jobs(connection)
    end_guarantees(connection, successors)


def drop_what_replaced_models_computed(connection: sa.Connection, model_ids: list[str]) -> None:
    encodings = sa.table("encodings", sa.column("fingerprint", sa.Text))
    is_replaced = sa.or_(*map(encodings.c.fingerprint.startswith, EARLIER_BUILT_INS.values()))
    connection.execute(encodings.delete().where(is_replaced))
    queries = sa.table("logged_queries", sa.column("model_id"), sa.column("vector", sa.LargeBinary))
    connection.execute(
        queries.update().where(queries.c.model_id.in_(model_ids)).values(model_id="", vector=b"")
    )


def end_guarantees(connection: sa.Connection, successors: dict[str, str]) -> None:
    """Each was measured with the earlier head, whichever model the project has."""
    projects = sa.table("projects", sa.column("id"), sa.column("guarantee", sa.JSON))
    held = sa.select(projects).where(projects.c.guarantee.is_not(None))
    for project_id, guarantee in connection.execute(held).all():
        ended = guarantee | {"stale": True, "model": successors.get(guarantee["model"], guarantee["model"])}
        connection.execute(projects.update().where(projects.c.id == project_id).values(guarantee=ended))
