"""Model folders, packed, so that every replica and worker can load what any of them was given."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from intently.errors import NotFound
from intently.schemas.training import ModelKind
from intently.store import archives, jobs
from intently.store.database import insert_if_absent
from intently.store.onnx_exports import exports
from intently.store.projects import Project
from intently.store.tables import metadata, models, project_column
from intently.store.write import Write
from intently_models.artifact.folder import retirement_notice

records = sa.Table(
    "model_records",
    metadata,
    sa.Column("model_id", sa.Text, sa.ForeignKey("models.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("encoder", sa.Text, nullable=False),
    sa.Column("matcher", sa.Text, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False),
    sa.Column("base_id", sa.Text),
    sa.Column("job_id", sa.BigInteger),
    sa.Column("metrics", sa.JSON),
)

previous_models = sa.Table(
    "previous_models",
    metadata,
    project_column(),
    sa.Column("model_id", sa.Text, nullable=False),
    sa.PrimaryKeyConstraint("project_id"),
)


@dataclass(frozen=True)
class Record:
    """What a model is, and where it came from."""

    kind: ModelKind
    encoder: str
    matcher: str
    fingerprint: str
    base_id: str | None = None
    job_id: int | None = None
    metrics: dict[str, Any] | None = None


@dataclass(frozen=True)
class Entry:
    id: str
    project_id: int | None
    created_at: datetime | None
    record: Record


_DESCRIBED = [records.c[name] for name in Record.__dataclass_fields__]


def missing(model_id: str) -> NotFound:
    advice = retirement_notice(model_id) or "GET /admin/models lists them."
    return NotFound(f"This project has no model {model_id!r}. {advice}", code="model_not_found")


def add_built_in(connection: sa.Connection, model_id: str) -> None:
    """With no record and no archive: every process has its folder."""
    connection.execute(insert_if_absent(connection, models), {"id": model_id, "project_id": None})


def add(
    connection: sa.Connection, model_id: str, archive: bytes, record: Record, project_id: int | None
) -> None:
    if _register(connection, model_id, record, project_id):
        archives.add(connection, model_id, archives.MODEL_FOLDER, archive)


def is_available(connection: sa.Connection, model_id: str, project_id: int | None) -> bool:
    """Whether the model is stored for that project, or for all."""
    found = sa.exists().where(models.c.id == model_id, _visible(project_id))
    return connection.execute(sa.select(found)).scalar_one()


def available(connection: sa.Connection, project_id: int | None) -> list[Entry]:
    """The newest first."""
    query = sa.select(*models.c["id", "project_id", "created_at"], *_DESCRIBED).join_from(models, records)
    rows = connection.execute(query.where(_visible(project_id)).order_by(models.c.created_at.desc()))
    return [Entry(row.id, row.project_id, row.created_at, Record(*row[3:])) for row in rows]


def archive(connection: sa.Connection, model_id: str) -> bytes:
    if found := archives.read(connection, model_id, archives.MODEL_FOLDER):
        return found
    raise missing(model_id)


def base_of(connection: sa.Connection, model_id: str) -> str:
    """The model that it was retrained from, or else itself."""
    return connection.scalar(sa.select(records.c.base_id).where(records.c.model_id == model_id)) or model_id


def previous(connection: sa.Connection, project_id: int) -> str | None:
    query = sa.select(previous_models.c.model_id).where(previous_models.c.project_id == project_id)
    found: str | None = connection.scalar(query)
    return found


def activate(write: Write, model_id: str | None, replaced_id: str) -> None:
    """Switch the project when the write commits. With no id, it follows the server's default."""
    connection, project_id = write.connection, write.project.id
    if model_id and not is_available(connection, model_id, project_id):
        raise missing(model_id)
    write.configure(model_id=model_id)
    if replaced_id != model_id:
        connection.execute(previous_models.delete().where(previous_models.c.project_id == project_id))
        connection.execute(previous_models.insert().values(project_id=project_id, model_id=replaced_id))


def copy(
    connection: sa.Connection, model_id: str, project_id: int, copy_id: str, base_id: str | None
) -> None:
    """Give a project another's model, with its exported networks."""
    if is_available(connection, copy_id, project_id):
        return
    if not archives.lock_model(connection, model_id):
        raise missing(model_id)
    record = Record(*connection.execute(sa.select(*_DESCRIBED).where(records.c.model_id == model_id)).one())
    _register(connection, copy_id, replace(record, base_id=base_id, job_id=None), project_id)
    of_model = sa.select(sa.literal(copy_id), exports.c.key).where(exports.c.model_id == model_id)
    connection.execute(exports.insert().from_select(["model_id", "key"], of_model))
    archives.copy(connection, model_id, copy_id)


def prune(connection: sa.Connection, project: Project, newest: int, spared: Collection[str] = ()) -> None:
    """Delete the project's own older models, but none that is in use. The caller holds its lock."""
    own = [entry for entry in available(connection, project.id) if entry.project_id]
    kept = {project.model_id, previous(connection, project.id), *spared, *(one.id for one in own[:newest])}
    if job := jobs.live(connection, project.id):
        kept |= {job.base_id, job.model_id}
    kept |= {entry.record.base_id for entry in own if entry.id in kept}
    if old := [entry.id for entry in own if entry.id not in kept]:
        connection.execute(models.delete().where(models.c.id.in_(old)))


def _register(connection: sa.Connection, model_id: str, record: Record, project_id: int | None) -> bool:
    """False if the model is stored already."""
    insert = insert_if_absent(connection, models).returning(models.c.id)
    is_new = connection.execute(insert, {"id": model_id, "project_id": project_id}).first() is not None
    connection.execute(insert_if_absent(connection, records), {"model_id": model_id, **asdict(record)})
    return is_new


def _visible(project_id: int | None) -> sa.ColumnElement[bool]:
    return sa.or_(models.c.project_id.is_(None), models.c.project_id == project_id)
