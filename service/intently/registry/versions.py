"""The models that a project may use: listing, activating, downloading and uploading them."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from intently.errors import Invalid, Unavailable
from intently.registry.checked_export import NoExporter, export_by_worker, export_in_child
from intently.registry.encoding_store import Progress
from intently.registry.loader import ModelLoader, describe
from intently.registry.publication import Publication
from intently.registry.switch import ModelSwitch
from intently.schemas.common import Page, Revised, Target, Window
from intently.schemas.training import Job, ModelDetails
from intently.settings import Settings
from intently.store import models as stored
from intently.store import projects
from intently.store.database import Database
from intently.store.write import writing
from intently_models.artifact.folder import read_manifest, successor, unpack
from intently_models.artifact.graphs import can_export
from intently_models.errors import ModelError


class ModelVersions:
    def __init__(
        self,
        database: Database,
        models: ModelLoader,
        switch: ModelSwitch,
        queue_switch: Callable[[Target, str], Revised[Job]],
        settings: Settings,
    ) -> None:
        self._database = database
        self._models = models
        self._switch = switch
        self._queue_switch = queue_switch
        self._settings = settings
        self._checking = threading.Lock()  # each check holds PyTorch and a model in memory

    def search(self, project_name: str, window: Window) -> Revised[Page[ModelDetails]]:
        listed = self._list(project_name)
        items = listed.value[window.offset : window.offset + window.limit]
        return Revised(Page(items=items, total=len(listed.value)), listed.revision)

    def get(self, project_name: str, model_id: str) -> Revised[ModelDetails]:
        listed = self._list(project_name)
        for details in listed.value:
            if details.id == model_id:
                return Revised(details, listed.revision)
        raise stored.missing(model_id)

    def archive(self, project_name: str, model_id: str) -> Revised[bytes]:
        revision = self.get(project_name, model_id).revision
        return Revised(self._models.archive(model_id), revision)

    def activate(self, target: Target, model_id: str) -> Revised[ModelDetails] | Revised[Job]:
        """The model once the switch is visible, or the job that will make it."""
        with self._database.read() as connection:
            project = projects.find(connection, target.project)
            known = [*stored.available(connection, project.id if project else None), *self._built_in]
        projects.check_revision(target, project.revision if project else 0)
        if not any(entry.id == model_id for entry in known):
            raise stored.missing(model_id)
        try:
            model = self._models.load(model_id)
        except ModelError as error:
            raise Unavailable(f"The model cannot be loaded, so nothing has changed. {error}") from error
        if len(self._switch.missing(target.project, model)[1]) > self._settings.activation_job_texts:
            return self._queue_switch(target, model_id)
        revision = self._switch.activate(target, model)
        return Revised(self.get(target.project, model_id).value, revision)

    def upload(
        self, target: Target, archive: bytes, progress: Progress | None = None
    ) -> Revised[ModelDetails]:
        with self._checking, TemporaryDirectory(prefix="intently-") as scratch:
            folder, exported = Path(scratch, "model"), Path(scratch, "exported")
            unpack(archive, folder)
            self._check(folder, exported)
            record = replace(describe(folder, "uploaded"), base_id=self._base_of(folder))
            publication = Publication.of(folder, exported, record)
        if progress:
            progress(1, 1)
        with writing(self._database, target) as write:
            model_id = publication.store(write.connection, write.project, self._settings.kept_models)
        self._models.exports.sweep()
        return Revised(self.get(target.project, model_id).value, write.project.revision)

    @cached_property
    def _built_in(self) -> list[stored.Entry]:
        folders = self._models.built_in.items()
        return [stored.Entry(name, None, None, describe(folder, "built_in")) for name, folder in folders]

    def _list(self, project_name: str) -> Revised[list[ModelDetails]]:
        default_id = self._models.default_id
        with self._database.read() as connection:
            project = projects.get(connection, project_name)
            previous_id = stored.previous(connection, project.id)
            entries = stored.available(connection, project.id)
        active_id = project.model_id or default_id
        listed = [
            ModelDetails(
                **vars(entry.record),
                id=entry.id,
                active=entry.id == active_id,
                previous=entry.id == previous_id,
                default=entry.id == default_id,
                base=entry.record.base_id,
                job=entry.record.job_id,
                created_at=entry.created_at,
            )
            for entry in [*entries, *self._built_in]
        ]
        return Revised(listed, project.revision)

    def _check(self, folder: Path, exported: Path) -> None:
        try:
            if can_export(folder):
                export_in_child(folder, exported, self._settings)
            else:
                export_by_worker(folder, exported, self._database, self._settings.model_check_seconds)
        except NoExporter as error:
            raise Unavailable(str(error)) from error
        except ModelError as error:
            raise Invalid(str(error)) from error

    def _base_of(self, folder: Path) -> str | None:
        """A model that was retrained elsewhere leads back to its base, if that is here too."""
        name = str(read_manifest(folder).training.get("base"))
        name = successor(name) or name
        if name == self._models.default.runtime.manifest.name:
            return self._models.default_id
        return name if name in self._models.built_in else None
