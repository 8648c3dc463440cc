"""A text's encoding, from memory, else from the database, else from the model."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from intently.errors import Unavailable
from intently.process.threads import InferencePool
from intently.store import encodings as stored
from intently.store import projects
from intently.store.database import Database, chunks
from intently.store.tables import digest
from intently_models.arrays import Halves
from intently_models.engine import Model
from intently_models.runtime import Encoding
from intently_models.runtime.encoding import stack_halves

Progress = Callable[[int, int], None]  # texts encoded so far, and in all; raising stops the work

SAVE_SECONDS = 0.2
UNSAVED_CHUNKS = 50  # while a writer holds the database; older ones are encoded again when they are needed
_ENTRY_BYTES = 700  # of the Python objects around an encoding's arrays


class _Unsaved(NamedTuple):
    project_id: int
    token: int | None  # of the project's revision
    fingerprint: str
    rows: list[stored.Row]


class EncodingCache:
    """The encodings that were used last, under a budget. Keyed by content, so none is ever wrong."""

    def __init__(self, budget_bytes: int) -> None:
        self._entries: LRUCache[tuple[str, str], Encoding] = LRUCache(budget_bytes, _size_of)
        self._fingerprints: set[str] = set()
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> float:
        return self._entries.currsize

    def get(self, fingerprint: str, texts: Iterable[str]) -> dict[str, Encoding]:
        with self._lock:
            return {text: found for text in texts if (found := self._entries.get((fingerprint, text)))}

    def put(self, fingerprint: str, encodings: Sequence[Encoding]) -> None:
        with self._lock, suppress(ValueError):  # one is larger than the whole budget
            self._fingerprints.add(fingerprint)
            for encoding in encodings:
                self._entries[fingerprint, encoding.text] = encoding

    def keep_only(self, fingerprints: set[str]) -> int:
        """Drop the other models' encodings, and return how many there were."""
        with self._lock:
            if self._fingerprints <= fingerprints:
                return 0
            self._fingerprints &= fingerprints
            dropped = [key for key in self._entries if key[0] not in fingerprints]
            for key in dropped:
                del self._entries[key]
            return len(dropped)


def _size_of(encoding: Encoding) -> int:
    return encoding.nbytes + _ENTRY_BYTES


class EncodingStore:
    def __init__(self, database: Database, inference: InferencePool, budget_bytes: int) -> None:
        self.cache = EncodingCache(budget_bytes)
        self._database = database
        self._inference = inference
        self._unsaved: deque[_Unsaved] = deque(maxlen=UNSAVED_CHUNKS)
        self._saving = threading.Lock()

    def load(self, project_id: int, model: Model, texts: Sequence[str]) -> dict[str, Encoding]:
        """The few that one query needs. This one runs on an inference thread; the others wait for one."""
        runtime = model.runtime
        found = self.cache.get(runtime.fingerprint, texts)
        if absent := {text for text in texts if text not in found}:
            rows = {}
            with suppress(Unavailable):  # the revision was checked already, and the model can do without
                rows = stored.find(self._database, project_id, runtime.fingerprint, absent, "vector, states")
            loaded = [runtime.restore(text, *row) for text, row in rows.items()]
            loaded += runtime.encode(list(absent - rows.keys()))
            self.cache.put(runtime.fingerprint, loaded)
            found.update((one.text, one) for one in loaded)
        return found

    def vectors(self, project_id: int, model: Model, texts: Sequence[str]) -> Halves:
        """A row for each of a project's texts. Any that the database lacks is encoded, and stored later."""
        runtime, places = model.runtime, dict[bytes, int]()
        firsts = np.array([places.setdefault(digest(text), place) for place, text in enumerate(texts)], int)
        vectors = np.empty((len(texts), runtime.dimension), np.float16)

        def fill(rows: Iterable[Sequence[bytes]]) -> None:
            found = {places.pop(key): vector for key, vector in rows if key in places}
            vectors[list(found)] = stack_halves(found.values(), runtime.dimension)

        for rows in stored.vectors(self._database, project_id, runtime.fingerprint, list(places)):
            fill(rows)
        absent = [texts[place] for place in places.values()]
        token = self._token(project_id) if absent else None
        for chunk in chunks(self.encode(model, absent)):
            fill((digest(text), vector) for text, vector, _ in chunk)
            self.cache.put(runtime.fingerprint, [runtime.restore(*row) for row in chunk])
            self._unsaved.append(_Unsaved(project_id, token, runtime.fingerprint, chunk))
        repeats = np.flatnonzero(firsts != np.arange(len(texts)))
        vectors[repeats] = vectors[firsts[repeats]]
        return vectors

    def save_unsaved(self) -> None:
        """Store what `vectors` has encoded, which it leaves undone so that no query waits for a writer."""
        with self._saving:
            while self._unsaved:
                project_id, token, fingerprint, rows = self._unsaved.popleft()
                with self._database.write() as connection:
                    if project := projects.lock_if_free(connection, project_id):  # else they are made again
                        stored.add(connection, project_id, fingerprint, rows)
                        if project.token != token:  # some may have been deleted since
                            stored.release(connection, project_id, [text for text, _, _ in rows])

    def missing(self, project_id: int | None, model: Model, texts: Iterable[str]) -> list[str]:
        distinct = list(dict.fromkeys(texts))
        if project_id is None:
            return distinct
        present = stored.find(self._database, project_id, model.runtime.fingerprint, distinct, "1")
        return [text for text in distinct if text not in present]

    def encode(
        self, model: Model, texts: Sequence[str], progress: Progress | None = None
    ) -> Iterator[stored.Row]:
        """Shortest first, since texts of like length share the encoder's passes."""
        encodings = self._inference.map(model.runtime.encode, sorted(texts, key=len))
        for done, encoding in enumerate(encodings, start=1):
            yield encoding.text, encoding.vector_bytes, encoding.states
            if progress and (done % 100 == 0 or done == len(texts)):
                progress(done, len(texts))

    def query_vectors(self, model: Model, texts: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """Quicker than `encode`, where nothing else is kept of a text."""
        encodings = self._inference.map(model.runtime.encode_whole, sorted(texts, key=len))
        return ((one.text, one.vector_bytes) for one in encodings)

    def store(self, project_id: int, model: Model, rows: Sequence[stored.Row]) -> None:
        """In a transaction of its own. No answer changes, so the revision does not either."""
        with self._database.write(project_id) as connection:
            if projects.lock_by_id(connection, project_id):
                stored.add(connection, project_id, model.runtime.fingerprint, rows)

    def _token(self, project_id: int) -> int | None:
        rows = self._database.fetch("SELECT token FROM projects WHERE id = ?", (project_id,))
        return rows[0][0] if rows else None


@dataclass(frozen=True)
class ProjectEncodings:
    """The engine's `EncodingSource` for one project under one model."""

    store: EncodingStore
    project_id: int
    model: Model

    def vectors(self, texts: Sequence[str]) -> Halves:
        return self.store.vectors(self.project_id, self.model, texts)

    def load(self, texts: Sequence[str]) -> dict[str, Encoding]:
        return self.store.load(self.project_id, self.model, texts)
