"""Which model answers for a project. A loaded model is shared, and goes when its last user does."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from weakref import WeakValueDictionary

from intently.errors import Unavailable
from intently.registry.backend import YieldingBackend
from intently.registry.ids import id_for
from intently.registry.onnx_cache import OnnxCache
from intently.schemas.training import ModelKind
from intently.settings import Settings
from intently.store import models as stored
from intently.store.database import Database
from intently.store.projects import Project
from intently_models.artifact.folder import (
    built_in_models,
    find_model,
    fingerprint,
    pack,
    read_manifest,
    unpack,
)
from intently_models.engine import Model
from intently_models.errors import ModelError
from intently_models.runtime import Runtime, encodings_key
from intently_models.runtime.onnx_backend import OnnxBackend


def describe(folder: Path, kind: ModelKind) -> stored.Record:
    manifest = read_manifest(folder)
    return stored.Record(kind, manifest.encoder.name, manifest.matcher.name, fingerprint(folder))


class ModelLoader:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.exports = OnnxCache(database, settings)
        self._database = database
        self._settings = settings
        self._loaded: WeakValueDictionary[str, Model] = WeakValueDictionary()
        self._loading = threading.Lock()
        self._held: dict[int, tuple[Model, float]] = {}  # by project, with when it was last asked for

    @cached_property
    def built_in(self) -> dict[str, Path]:
        """The folders in this release, by id."""
        return {read_manifest(folder).name: folder for folder in built_in_models().values()}

    @cached_property
    def default_id(self) -> str:
        """Of the `model` setting. A folder is stored on the way, since other processes cannot see it."""
        name = self._settings.model
        if self._is_stored(name, None):
            return name
        folder = find_model(name)
        for model_id, built_in in self.built_in.items():
            if folder.samefile(built_in):
                return model_id
        return self.store(folder)

    @cached_property
    def default(self) -> Model:
        return self.load(self.default_id)

    def id_of(self, project: Project) -> str:
        return project.model_id or self.default_id

    def of(self, project: Project | None) -> Model:
        """No project means one that is yet to be created."""
        try:
            model = self.load(project.model_id) if project and project.model_id else self.default
        except ModelError as error:
            raise Unavailable(f"The project's model cannot be loaded. {error}") from error
        if project:
            self._held[project.id] = (model, time.monotonic())
        return model

    def load(self, model_id: str) -> Model:
        """A built-in or stored model. The first time on a machine, this downloads and exports."""
        if model := self._loaded.get(model_id):
            return model
        with self._loading:
            model = self._loaded.get(model_id) or Model(model_id, self._runtime(model_id))
            self._loaded[model_id] = model
            return model

    @contextmanager
    def folder(self, model_id: str) -> Iterator[Path]:
        if model_id in self.built_in:
            yield self.built_in[model_id]
            return
        with TemporaryDirectory(prefix="intently-") as scratch:
            unpack(self.archive(model_id), Path(scratch))
            yield Path(scratch)

    def archive(self, model_id: str) -> bytes:
        if model_id in self.built_in:
            return pack(self.built_in[model_id])
        with self._database.read() as connection:
            return stored.archive(connection, model_id)

    def encodings_key(self, model_id: str) -> str:
        """Its runtime's fingerprint, without loading it."""
        if model := self._loaded.get(model_id):
            return model.runtime.fingerprint
        with self.folder(model_id) as folder:
            return encodings_key(folder)

    def store(self, folder: Path, project_id: int | None = None) -> str:
        """Put a folder in the database, for one project or for all, and return its id."""
        model_id = id_for(read_manifest(folder).name, fingerprint(folder), project_id)
        if not self._is_stored(model_id, project_id):
            archive, record = pack(folder), describe(folder, "uploaded" if project_id else "configured")
            with self._database.write() as connection:
                stored.add(connection, model_id, archive, record, project_id)
        return model_id

    def pin(self, model_id: str) -> None:
        """Give a built-in model a row, so that a project can name it and replicas can share its export."""
        if (folder := self.built_in.get(model_id)) and not self._is_stored(model_id, None):
            with self._database.write() as connection:
                stored.add_built_in(connection, model_id)
            self.exports.prepare(model_id, folder)

    def forget(self, project_id: int) -> None:
        self._held.pop(project_id, None)

    def release_idle(self) -> None:
        idle_since = time.monotonic() - self._settings.idle_seconds
        for project_id, (_, used_at) in self._held.copy().items():
            if used_at < idle_since:
                self.forget(project_id)

    def loaded_fingerprints(self) -> set[str]:
        return {model.runtime.fingerprint for ref in self._loaded.valuerefs() if (model := ref())}

    def _is_stored(self, model_id: str, project_id: int | None) -> bool:
        with self._database.read() as connection:
            return stored.is_available(connection, model_id, project_id)

    def _runtime(self, model_id: str) -> Runtime:
        with self.folder(model_id) as folder:
            prepared = self.exports.prepare(model_id, folder)
        return Runtime(prepared, YieldingBackend(OnnxBackend(prepared, device=self._settings.device)))
