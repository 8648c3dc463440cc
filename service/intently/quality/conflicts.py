"""A stored project's conflicts: each search is kept for its pages, and a user can dismiss an item."""

import threading
from collections import Counter
from typing import get_args
from weakref import WeakValueDictionary

from cachetools import LRUCache

from intently.process.threads import InferencePool
from intently.quality.conflict_search import Findings, find_conflicts
from intently.registry.encoding_store import Progress
from intently.schemas.common import Revised, Target, Window
from intently.schemas.conflicts import ConflictKind, Conflicts
from intently.serving.indexes import Indexes
from intently.settings import Settings
from intently.store import dismissals, projects
from intently.store.database import Database

CACHED_PROJECTS = 16


class ConflictFinder:
    def __init__(
        self, database: Database, indexes: Indexes, inference: InferencePool, settings: Settings
    ) -> None:
        self._database = database
        self._indexes = indexes
        self._inference = inference
        self._settings = settings
        self._lock = threading.Lock()
        self._searching: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        # Each project's last search, for its other pages.
        self._last: LRUCache[str, tuple[tuple[int, int], Revised[Findings]]] = LRUCache(CACHED_PROJECTS)

    def search(
        self,
        name: str,
        kind: ConflictKind | None,
        max_examples: int,
        window: Window,
        dismissed: bool = False,
        progress: Progress | None = None,
    ) -> Revised[Conflicts]:
        with self._lock:
            turn = self._searching.setdefault(name, threading.Semaphore())
        with turn:
            view = self._indexes.current(name)
            key = view.project.token, max_examples
            with self._lock:
                cached_key, found = self._last.get(name, (None, None))
            if found is None or cached_key != key:
                index = view.index.without(())
                size, map_batches = self._settings.shortlist_size, self._inference.map
                findings = find_conflicts(index, size, max_examples, map_batches, progress)
                found = Revised(findings, index.project.revision)
                with self._lock:
                    self._last[name] = key, found
        with self._database.read() as connection:
            hidden = dismissals.every(connection, view.project.id)
        counts = Counter(item.kind for item in found.value.items if item.id not in hidden)
        items = [
            item
            for item in found.value.items
            if kind in (None, item.kind) and (item.id in hidden) == dismissed
        ]
        page = Conflicts(
            items=items[window.offset : window.offset + window.limit],
            total=len(items),
            counts={kind: counts[kind] for kind in get_args(ConflictKind)},
            dismissed=len(found.value.items) - counts.total(),
            warnings=found.value.warnings,
        )
        return Revised(page, found.revision)

    def dismiss(self, target: Target, conflict_id: str, is_dismissed: bool) -> Revised[None]:
        """No answer changes, so the revision does not either."""
        with self._database.write(target.project) as connection:
            project = projects.lock(connection, target)
            (dismissals.add if is_dismissed else dismissals.remove)(connection, project.id, conflict_id)
        return Revised(None, project.revision)

    def forget(self, name: str) -> None:
        with self._lock:
            self._last.pop(name, None)
