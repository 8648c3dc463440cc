from dataclasses import dataclass
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from intently.registry.checked_export import pack_export
from intently.registry.ids import id_for
from intently.store import models, onnx_exports
from intently.store.projects import Project
from intently_models.artifact.folder import pack, read_manifest
from intently_models.runtime import encodings_key


@dataclass(frozen=True)
class Publication:
    """A project's new model with its exported networks, packed before any lock is taken."""

    name: str
    record: models.Record
    archive: bytes
    export_key: str
    export: bytes

    @classmethod
    def of(cls, folder: Path, exported: Path, record: models.Record) -> Self:
        name = read_manifest(folder).name
        return cls(name, record, pack(folder), encodings_key(folder), pack_export(exported))

    def store(self, connection: sa.Connection, project: Project, kept_models: int) -> str:
        """The caller holds the project's lock. Returns the model's id."""
        model_id = id_for(self.name, self.record.fingerprint, project.id)
        models.add(connection, model_id, self.archive, self.record, project.id)
        onnx_exports.add(connection, model_id, self.export_key, self.export)
        models.prune(connection, project, kept_models, spared=[model_id])
        return model_id
