"""Keeps the projects that are in use in memory, and never behind the database."""

import math
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from intently.classify.project_index import ProjectIndex
from intently.encodings import Encodings
from intently.errors import NotFound, Unavailable
from intently.models import Model, Models
from intently.settings import Settings
from intently.store import changes, projects
from intently.store.database import Database
from intently.store.projects import Project
from intently.store.records import Contents


@dataclass(frozen=True, slots=True)
class View:
    index: ProjectIndex
    stale: bool = False


@dataclass
class _Slot:
    index: ProjectIndex | None = None
    # When the last check that the index passed began. It vouches for every request that arrived before.
    checked_at: float = -math.inf
    used_at: float = field(default_factory=time.perf_counter)
    updating: threading.Lock = field(default_factory=threading.Lock)


class Indexes:
    """`arrived` is a request's time.perf_counter(): it must see every write that was committed by then."""

    def __init__(self, database: Database, models: Models, encodings: Encodings, settings: Settings) -> None:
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
        checked_at, index = slot.checked_at, slot.index
        if index is None:
            return None
        slot.used_at = started = time.perf_counter()
        if checked_at > arrived:
            return View(index)
        try:
            head = projects.head(self._database, name)
        except Unavailable:
            if self._settings.serve_stale:
                return View(index, stale=True)
            raise
        project = index.project
        if head != (project.id, project.revision):
            return None
        slot.checked_at = started
        return View(index)

    def current(self, name: str, arrived: float | None = None) -> View:
        """The index, loaded or brought up to date if need be. Never call it on an inference thread."""
        arrived = arrived or time.perf_counter()
        slot = self._slots.setdefault(name, _Slot())
        with slot.updating:
            if slot.index and slot.checked_at > arrived:
                return View(slot.index)
            started = time.perf_counter()
            try:
                slot.index = self._updated(name, slot.index)
            except NotFound:
                self.forget(name)
                raise
            except Unavailable:
                if slot.index and self._settings.serve_stale:
                    return View(slot.index, stale=True)
                raise
            slot.checked_at, slot.used_at = started, time.perf_counter()
            return View(slot.index)

    def build(self, project: Project, contents: Contents, model: Model) -> ProjectIndex:
        """An index of your own: for one, to try the project under a model that is not its active one."""
        index = ProjectIndex(project, model, partial(self._encodings.vectors, project.id, model))
        index.apply(project, contents)
        return index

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

    def _updated(self, name: str, index: ProjectIndex | None) -> ProjectIndex:
        with self._database.read() as connection:
            project = projects.get(connection, name)
            if (
                index
                and index.model.id == self._models.id_of(project)
                and changes.can_follow(index.project, project)
            ):
                contents = changes.since(connection, index.project)
            else:
                index, contents = None, changes.everything(connection, project)
        if index is None:
            return self.build(project, contents, self._models.of(project))
        index.apply(project, contents)
        return index
