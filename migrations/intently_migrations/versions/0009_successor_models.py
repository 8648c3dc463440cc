"""Today's built-in models in place of the earlier ones, whole stored models, and exports by a worker."""

import json
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from alembic import context, op

from intently.errors import Conflict
from intently.store import archives
from intently_models.artifact.completion import borrows, completed
from intently_models.artifact.upgrade import EARLIER_BUILT_INS, earlier_built_in, short_name

revision = "0009"
down_revision = "0008"

SUCCESSORS = {
    "fast": "builtin-fast-5",
    "tiny": "builtin-tiny-2",
    "accurate": "builtin-accurate-5",
    "multilingual": "builtin-multilingual-4",
}
MODEL_COLUMNS = [
    ("projects", "model_id"),
    ("previous_models", "model_id"),
    ("model_records", "base_id"),
    ("jobs", "base_id"),
    ("jobs", "replaces_id"),
    ("jobs", "model_id"),
]


def upgrade() -> None:
    connection = op.get_bind()
    stored = connection.execute(sa.text("SELECT model_id, fingerprint FROM model_records")).all()
    # An upload of a built-in model has an id of its own.
    copies = {model_id: old for model_id, digest in stored if (old := earlier_built_in(digest))}
    earlier = {model_id: model_id for model_id in EARLIER_BUILT_INS} | copies
    own = [model_id for model_id, _ in stored if model_id not in earlier]
    make_whole(connection, own, context.config.attributes.get("earlier_release"))
    replace_models(connection, {model_id: SUCCESSORS[short_name(old)] for model_id, old in earlier.items()})
    drop_what_earlier_networks_computed()
    op.add_column("workers", sa.Column("has_pytorch", sa.Boolean, nullable=False, server_default=sa.true()))
    op.create_table(
        "export_requests",
        sa.Column("model_id", sa.Text, sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("error", sa.Text),
    )


def make_whole(connection: sa.Connection, model_ids: list[str], release: Path | None) -> None:
    borrowers = [one for one in model_ids if borrows(archives.read(connection, one, archives.MODEL_FOLDER))]
    if not borrowers:
        return
    if release is None:
        raise Conflict(
            f"The database was not upgraded, and is unchanged: it stores models that borrow weights from the "
            f"built-in ones of 0.5.0 ({', '.join(borrowers)}). Make them whole and upgrade it with "
            "`intently complete --from WHEEL_OR_CHECKOUT`, given 0.5.0's wheel or checkout."
        )
    for model_id in borrowers:
        archive, digest = completed(archives.read(connection, model_id, archives.MODEL_FOLDER), release)
        values = {"id": model_id, "digest": digest}
        connection.execute(sa.text("DELETE FROM archive_parts WHERE model_id = :id"), values)
        archives.add(connection, model_id, archives.MODEL_FOLDER, archive)
        connection.execute(
            sa.text("UPDATE model_records SET fingerprint = :digest WHERE model_id = :id"), values
        )


def replace_models(connection: sa.Connection, successors: dict[str, str]) -> None:
    pairs = [{"old": old, "new": new} for old, new in successors.items()]
    for table, column in MODEL_COLUMNS:
        connection.execute(sa.text(f"UPDATE {table} SET {column} = :new WHERE {column} = :old"), pairs)
    replace_in_history(connection, successors)
    # A model that a project has had must have a row. SQLite does not cascade during a migration.
    held = {
        successors[one] for one in connection.scalars(sa.text("SELECT id FROM models")) if one in successors
    }
    for table in ("archive_parts", "exports", "model_records"):
        connection.execute(sa.text(f"DELETE FROM {table} WHERE model_id = :old"), pairs)
    connection.execute(sa.text("DELETE FROM models WHERE id = :old"), pairs)
    models = sa.table("models", sa.column("id"), sa.column("created_at", sa.DateTime(timezone=True)))
    for model_id in held - set(connection.scalars(sa.select(models.c.id))):
        connection.execute(models.insert().values(id=model_id, created_at=datetime.now(UTC)))


def replace_in_history(connection: sa.Connection, successors: dict[str, str]) -> None:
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


def drop_what_earlier_networks_computed() -> None:
    """This release can use none of it, and makes it again when it is needed."""
    op.execute("DELETE FROM encodings")
    op.execute("DELETE FROM exports")
    op.execute("DELETE FROM archive_parts WHERE key <> ''")
    op.get_bind().execute(sa.text("UPDATE logged_queries SET model_id = '', vector = :none"), {"none": b""})
    op.execute("UPDATE jobs SET verdict = NULL WHERE status IN ('queued', 'running') AND model_id IS NULL")
