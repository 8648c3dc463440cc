"""Which model answers for a project. A loaded model is shared, and goes when its last user does."""

import hashlib
import threading
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from weakref import WeakValueDictionary

from intently.errors import Unavailable
from intently.settings import Settings
from intently.store import models as stored
from intently.store.database import Database
from intently.store.projects import Project
from intently_models.errors import ModelError
from intently_models.folder import built_in_models, find_model, fingerprint, pack, read_manifest, unpack
from intently_models.runtime import Runtime, prepare


@dataclass(frozen=True, eq=False)
class Model:
    id: str
    runtime: Runtime


class Models:
    def __init__(self, database: Database, settings: Settings) -> None:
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
        with self._database.read() as connection:
            if stored.is_available(connection, name, None):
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

    def store(self, folder: Path, project_id: int | None = None) -> str:
        """Put a folder in the database, for one project or for all, and return its id."""
        owned = hashlib.sha256(f"{fingerprint(folder)} {project_id}".encode()).hexdigest()
        return self._store(f"{read_manifest(folder).name}-{owned[:12]}", folder, project_id)

    def pin(self, model_id: str) -> None:
        """Store a built-in model, so that a project that chose it keeps it if a release drops it."""
        if model_id in self.built_in:
            self._store(model_id, self.built_in[model_id], None)

    def forget(self, project_id: int) -> None:
        self._held.pop(project_id, None)

    def release_idle(self) -> None:
        idle_since = time.monotonic() - self._settings.idle_seconds
        for project_id, (_, used_at) in self._held.copy().items():
            if used_at < idle_since:
                self.forget(project_id)

    def loaded_fingerprints(self) -> set[str]:
        return {model.runtime.fingerprint for ref in self._loaded.valuerefs() if (model := ref())}

    def _store(self, model_id: str, folder: Path, project_id: int | None) -> str:
        with self._database.read() as connection:
            if stored.is_available(connection, model_id, project_id):
                return model_id
        archive = pack(folder)
        with self._database.write() as connection:
            stored.add(connection, model_id, archive, project_id)
        return model_id

    def _runtime(self, model_id: str) -> Runtime:
        settings = self._settings
        with TemporaryDirectory(prefix="intently-") as scratch:
            folder = self.built_in.get(model_id)
            if folder is None:
                folder = Path(scratch) / "model"
                with self._database.read() as connection:
                    archive = stored.archive(connection, model_id)
                unpack(archive, folder)
            prepared = prepare(folder, settings.cache_dir, settings.encoder_dir)
        return Runtime(prepared, threads=1, device=settings.device)
