"""Keeps the projects that are in use in memory, and never behind the database."""

import math
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace

from intently.errors import NotFound, Unavailable
from intently.registry.encoding_store import EncodingStore, ProjectEncodings
from intently.registry.loader import ModelLoader
from intently.settings import Settings
from intently.store import changes, projects
from intently.store.database import Database
from intently.store.projects import Project
from intently_models.engine import Model
from intently_models.engine.index import ProjectIndex
from intently_models.engine.project import Contents


@dataclass(frozen=True, slots=True)
class View:
    """A project's row, and an index that is at least as new."""

    project: Project
    index: ProjectIndex
    stale: bool = False


@dataclass
class _Slot:
    view: View | None = None
    # When the last check that the index passed began. It vouches for every request that arrived before.
    checked_at: float = -math.inf
    used_at: float = field(default_factory=time.perf_counter)
    updating: threading.Lock = field(default_factory=threading.Lock)


class Indexes:
    """`arrived` is a request's time.perf_counter(): it must see every write that was committed by then."""

    def __init__(
        self, database: Database, models: ModelLoader, encodings: EncodingStore, settings: Settings
    ) -> None:
        self._database = database
        self._models = models
        self._encodings = encodings
        self._settings = settings
        self._slots: dict[str, _Slot] = {}
        self._preloaded = {name.strip() for name in settings.preload.split(",")}

    def check(self, name: str, arrived: float) -> View | None:
        """The index if it is up to date. It costs one small SELECT at most."""
        slot = self._slots.get(name)
        if slot is None:
            return None
        # In this order: an update publishes its index first, and its time after.
        checked_at, view = slot.checked_at, slot.view
        if view is None:
            return None
        slot.used_at = started = time.perf_counter()
        if checked_at > arrived:
            return view
        try:
            head = projects.head(self._database, name)
        except Unavailable:
            if self._settings.serve_stale:
                return replace(view, stale=True)
            raise
        if head != (view.project.revision, view.project.token):
            return None
        slot.checked_at = started
        return view

    def current(self, name: str, arrived: float | None = None) -> View:
        """The index, loaded or brought up to date if need be. Never call it on an inference thread."""
        arrived = arrived or time.perf_counter()
        slot = self._slots.setdefault(name, _Slot())
        with slot.updating:
            if slot.view and slot.checked_at > arrived:
                return slot.view
            started = time.perf_counter()
            try:
                slot.view = self._updated(name, slot.view)
            except NotFound:
                self.forget(name)
                raise
            except Unavailable:
                if slot.view and self._settings.serve_stale:
                    return replace(slot.view, stale=True)
                raise
            slot.checked_at, slot.used_at = started, time.perf_counter()
            return slot.view

    def build(self, project: Project, contents: Contents, model: Model) -> ProjectIndex:
        """An index of your own: for one, to try the project under a model that is not its active one."""
        encodings = ProjectEncodings(self._encodings, project.id, model)
        return ProjectIndex.build(model, encodings, project, contents)

    def preload(self) -> None:
        for name in self._preloaded:
            with suppress(NotFound, Unavailable):  # its own queries will say why; the others can be served
                self.current(name)

    def forget(self, name: str) -> None:
        self._slots.pop(name, None)

    def evict_idle(self) -> int:
        idle_since = time.perf_counter() - self._settings.idle_seconds
        idle = [
            name
            for name, slot in self._slots.copy().items()
            if slot.used_at < idle_since and name not in self._preloaded and not slot.updating.locked()
        ]
        for name in idle:
            self.forget(name)
        return len(idle)

    def _updated(self, name: str, old: View | None) -> View:
        with self._database.read() as connection:
            project = projects.get(connection, name)
            if (
                old
                and old.index.model.id == self._models.id_of(project)
                and changes.can_follow(connection, old.project, project)
            ):
                index, contents = old.index, changes.since(connection, old.project)
            else:
                index, contents = None, changes.everything(connection, project)
        if index is None:
            return View(project, self.build(project, contents, self._models.of(project)))
        index.apply(project, contents)
        return View(project, index)
