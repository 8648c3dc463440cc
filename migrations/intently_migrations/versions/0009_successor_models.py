"""Today's built-in models in place of the earlier ones, whole stored models, and exports by a worker."""

from pathlib import Path

import sqlalchemy as sa
from alembic import context, op

from intently.errors import Conflict
from intently.store import archives
from intently_migrations.successors import drop_verdicts_of_unfinished_jobs, find_successors, replace_models
from intently_models.artifact.completion import borrows, completed

revision = "0009"
down_revision = "0008"

SUCCESSORS = {
    "fast": "builtin-fast-5",
    "tiny": "builtin-tiny-2",
    "accurate": "builtin-accurate-5",
    "multilingual": "builtin-multilingual-4",
}


def upgrade() -> None:
    connection = op.get_bind()
    successors = find_successors(connection, SUCCESSORS)
    stored = connection.scalars(sa.text("SELECT model_id FROM model_records"))
    own = [model_id for model_id in stored if model_id not in successors]
    make_whole(connection, own, context.config.attributes.get("earlier_release"))
    replace_models(connection, successors)
    drop_what_earlier_networks_computed()
    drop_verdicts_of_unfinished_jobs(connection)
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


def drop_what_earlier_networks_computed() -> None:
    """This release can use none of it, and makes it again when it is needed."""
    op.execute("DELETE FROM encodings")
    op.execute("DELETE FROM exports")
    op.execute("DELETE FROM archive_parts WHERE key <> ''")
    op.get_bind().execute(sa.text("UPDATE logged_queries SET model_id = '', vector = :none"), {"none": b""})
