"""A text's encoding, from memory, else from the database, else from the model."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from intently.errors import Unavailable
from intently.inference import Inference
from intently.models import Model
from intently.store import encodings as stored
from intently.store import projects
from intently.store.database import Database, chunks
from intently_models.runtime import Encoding, stack_vectors

Progress = Callable[[int, int], None]  # texts encoded so far, and in all; raising stops the work

_ENTRY_BYTES = 700  # of the Python objects around an encoding's arrays


class EncodingCache:
    """The encodings that were used last, under a budget. Keyed by content, so none is ever wrong."""

    def __init__(self, budget_bytes: int) -> None:
        self.nbytes = 0
        self._budget = budget_bytes
        self._entries: OrderedDict[tuple[str, str], tuple[Encoding, int]] = OrderedDict()
        self._fingerprints: set[str] = set()
        self._lock = threading.Lock()

    def get(self, fingerprint: str, texts: Iterable[str]) -> dict[str, Encoding]:
        found = {}
        with self._lock:
            for text in texts:
                if entry := self._entries.get(key := (fingerprint, text)):
                    self._entries.move_to_end(key)
                    found[text] = entry[0]
        return found

    def put(self, fingerprint: str, encoding: Encoding) -> None:
        entry = (encoding, encoding.nbytes + _ENTRY_BYTES)
        with self._lock:
            self._fingerprints.add(fingerprint)
            if self._entries.setdefault((fingerprint, encoding.text), entry) is entry:
                self.nbytes += entry[1]
            while self.nbytes > self._budget:
                self.nbytes -= self._entries.popitem(last=False)[1][1]

    def keep_only(self, fingerprints: set[str]) -> int:
        """Drop the other models' encodings, and return how many there were."""
        with self._lock:
            if self._fingerprints <= fingerprints:
                return 0
            self._fingerprints &= fingerprints
            dropped = [key for key in self._entries if key[0] not in fingerprints]
            self.nbytes -= sum(self._entries.pop(key)[1] for key in dropped)
            return len(dropped)


class Encodings:
    def __init__(self, database: Database, inference: Inference, budget_bytes: int) -> None:
        self.cache = EncodingCache(budget_bytes)
        self._database = database
        self._inference = inference

    def load(self, project_id: int, model: Model, texts: Sequence[str]) -> dict[str, Encoding]:
        """The few that one query needs. This one runs on an inference thread; the others wait for one."""
        runtime = model.runtime
        found = self.cache.get(runtime.fingerprint, texts)
        if absent := {text for text in texts if text not in found}:
            rows = {}
            with suppress(Unavailable):  # the revision was checked already, and the model can do without
                rows = stored.find(self._database, project_id, runtime.fingerprint, absent, "vector, states")
            for text in absent:
                found[text] = (
                    runtime.restore(text, *rows[text]) if text in rows else runtime.encode([text])[0]
                )
                self.cache.put(runtime.fingerprint, found[text])
        return found

    def vectors(self, project_id: int, model: Model, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row for each of a project's texts. Any that the database lacks is encoded and stored."""
        if not texts:
            return np.empty((0, model.runtime.dimension), np.float32)
        rows = stored.find(self._database, project_id, model.runtime.fingerprint, texts, "vector")
        blobs = {text: row[0] for text, row in rows.items()}
        absent = [text for text in dict.fromkeys(texts) if text not in blobs]
        for chunk in chunks(self.encode(model, absent)):
            blobs.update({text: vector for text, vector, _ in chunk})
            with suppress(Unavailable):  # a full disk must not stop queries
                self.store(project_id, model, chunk)
        return stack_vectors([blobs[text] for text in texts])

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

    def store(self, project_id: int, model: Model, rows: Sequence[stored.Row]) -> None:
        """In a transaction of its own. No answer changes, so the revision does not either."""
        with self._database.write() as connection:
            if projects.lock_by_id(connection, project_id):
                stored.add(connection, project_id, model.runtime.fingerprint, rows)
