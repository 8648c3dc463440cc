"""For the migrations of releases that replace the built-in models.

It runs on the tables of 0008 and of every later revision. So does the list of earlier models, which grows:
a database cannot name a model that is newer than its revision.
"""

import json
from datetime import UTC, datetime

import sqlalchemy as sa

from intently_models.artifact.upgrade import EARLIER_BUILT_INS, earlier_built_in, short_name

MODEL_COLUMNS = [
    ("projects", "model_id"),
    ("previous_models", "model_id"),
    ("model_records", "base_id"),
    ("jobs", "base_id"),
    ("jobs", "replaces_id"),
    ("jobs", "model_id"),
]


def replace_heads(connection: sa.Connection, built_in: dict[str, str]) -> None:
    """For a release with new built-in models, and a new head for every model.

    Users' own models keep their networks, and so their exports, encodings and logged vectors. A server
    without PyTorch could not make those exports again.
    """
    successors = find_successors(connection, built_in)
    replace_models(connection, successors)
    _drop_what_replaced_models_computed(connection, list(successors))
    drop_verdicts_of_unfinished_jobs(connection)
    _end_guarantees(connection, successors)


def find_successors(connection: sa.Connection, built_in: dict[str, str]) -> dict[str, str]:
    """The new id for each earlier one. `built_in` has the release's ids, by their short names."""
    stored = connection.execute(sa.text("SELECT model_id, fingerprint FROM model_records"))
    # An upload of a built-in model has an id of its own.
    copies = {model_id: old for model_id, digest in stored if (old := earlier_built_in(digest))}
    earlier = {model_id: model_id for model_id in EARLIER_BUILT_INS} | copies
    return {model_id: built_in[short_name(old)] for model_id, old in earlier.items()}


def replace_models(connection: sa.Connection, successors: dict[str, str]) -> None:
    pairs = [{"old": old, "new": new} for old, new in successors.items()]
    for table, column in MODEL_COLUMNS:
        connection.execute(sa.text(f"UPDATE {table} SET {column} = :new WHERE {column} = :old"), pairs)
    _replace_in_history(connection, successors)
    # A model that a project has had must have a row. SQLite does not cascade during a migration.
    stored = connection.scalars(sa.text("SELECT id FROM models"))
    held = {successors[model_id] for model_id in stored if model_id in successors}
    for table in ("archive_parts", "exports", "model_records"):
        connection.execute(sa.text(f"DELETE FROM {table} WHERE model_id = :old"), pairs)
    connection.execute(sa.text("DELETE FROM models WHERE id = :old"), pairs)
    models = sa.table("models", sa.column("id"), sa.column("created_at", sa.DateTime(timezone=True)))
    for model_id in held - set(connection.scalars(sa.select(models.c.id))):
        connection.execute(models.insert().values(id=model_id, created_at=datetime.now(UTC)))


def drop_verdicts_of_unfinished_jobs(connection: sa.Connection) -> None:
    """A verdict holds a shift of the earlier head's confidence. Without one, a job judges again."""
    connection.execute(
        sa.text("UPDATE jobs SET verdict = NULL WHERE status IN ('queued', 'running') AND model_id IS NULL")
    )


def _drop_what_replaced_models_computed(connection: sa.Connection, model_ids: list[str]) -> None:
    encodings = sa.table("encodings", sa.column("fingerprint", sa.Text))
    is_replaced = sa.or_(*map(encodings.c.fingerprint.startswith, EARLIER_BUILT_INS.values()))
    connection.execute(encodings.delete().where(is_replaced))
    queries = sa.table("logged_queries", sa.column("model_id"), sa.column("vector", sa.LargeBinary))
    connection.execute(
        queries.update().where(queries.c.model_id.in_(model_ids)).values(model_id="", vector=b"")
    )


def _end_guarantees(connection: sa.Connection, successors: dict[str, str]) -> None:
    """Each was measured with the earlier head, whichever model the project has."""
    projects = sa.table("projects", sa.column("id"), sa.column("guarantee", sa.JSON))
    held = sa.select(projects).where(projects.c.guarantee.is_not(None))
    for project_id, guarantee in connection.execute(held).all():
        ended = guarantee | {"stale": True, "model": successors.get(guarantee["model"], guarantee["model"])}
        connection.execute(projects.update().where(projects.c.id == project_id).values(guarantee=ended))


def _replace_in_history(connection: sa.Connection, successors: dict[str, str]) -> None:
    for side in ('"old"', '"new"'):
        rows = f"SELECT project_id, revision, {side} FROM history_items WHERE kind = 'settings'"
        update = sa.text(
            f"UPDATE history_items SET {side} = :settings "
            "WHERE project_id = :project AND revision = :number AND kind = 'settings'"
        )
        for project, number, text in connection.execute(sa.text(rows)).all():
            settings = json.loads(text)
            if successor := successors.get(settings.get("model_id")):
                text = json.dumps(settings | {"model_id": successor}, ensure_ascii=False)
                connection.execute(update, {"project": project, "number": number, "settings": text})
