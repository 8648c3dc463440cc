"""Databases too large to encode for a benchmark.

Every text is distinct and has its own row of encodings, so a server reads and holds all that it really would.
Only the encoder's work is saved: a text is a real utterance with a number after it, and is stored with the
encoding of that utterance.
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import count
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.harness import Row, by_class, read_rows
from benchmarks.index_recall import INTENT_SETS, draw_classes
from benchmarks.speed.setup import Setup
from intently.schemas.classes import NewClass
from intently.schemas.common import Target
from intently.service import Service
from intently.settings import Settings
from intently.store import encodings
from intently.store.database import chunks
from intently.store.plan import Draft
from intently.store.write import writing
from intently_models.runtime import Encoding
from intently_models.text.names import descriptors

POOL_SIZE = 12_000
BIG_CLASS = "card_arrival"

Projects = Mapping[str, Mapping[str, list[str]]]


class LargeDatabases:
    """Each method gives a database's URL, and builds it unless an earlier run has."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._numbers = count()
        self._originals: dict[str, str] = {}
        self._encodings: dict[str, Encoding] = {}
        self._banking = by_class(read_rows(setup.data, "banking77", "train"))

    def of_classes(self, n_classes: int) -> str:
        """banking77, among classes that each hold five of some utterance's fifteen nearest neighbours."""

        def draw() -> Projects:
            classes = dict(self._setup.classes)
            if n_classes > len(classes):
                pool = self._pool
                vectors = np.array([one.vector for one in self._encode([row.text for row in pool])])
                for shots in draw_classes(vectors, n_classes - len(classes)):
                    name = str(pool[shots[0]].label).replace("_", " ").lower()
                    classes[self._copy(name)] = [self._copy(pool[shot].text) for shot in shots]
            return {"default": classes}

        return self._kept(f"classes-{n_classes}", draw)

    def of_examples(self, n_shot: int) -> str:
        def draw() -> Projects:
            return {"default": {name: self._copies(name, n_shot) for name in self._banking}}

        return self._kept(f"examples-{n_shot}", draw)

    def with_big_class(self, n_shot: int) -> str:
        def draw() -> Projects:
            return {"default": self._setup.classes | {BIG_CLASS: self._copies(BIG_CLASS, n_shot)}}

        return self._kept(f"big-class-{n_shot}", draw)

    def of_projects(self, n_projects: int, n_classes: int) -> str:
        def draw() -> Projects:
            names = (Random(n).sample(sorted(self._banking), n_classes) for n in range(n_projects))
            return {f"p{n}": {name: self._copies(name, 5) for name in own} for n, own in enumerate(names)}

        return self._kept(f"projects-{n_projects}-{n_classes}", draw)

    @cached_property
    def _pool(self) -> list[Row]:
        rows = [row for name in INTENT_SETS for row in read_rows(self._setup.data, name, "train")]
        return Random(0).sample(rows, POOL_SIZE)

    def _copy(self, text: str) -> str:
        copy = f"{text.strip()} {next(self._numbers)}"
        self._originals[copy] = text
        return copy

    def _copies(self, label: str, size: int) -> list[str]:
        return [self._copy(text) for text in Random(size).choices(self._banking[label], k=size)]

    def _encode(self, texts: list[str]) -> list[Encoding]:
        new = [text for text in dict.fromkeys(texts) if text not in self._encodings]
        self._encodings.update(zip(new, self._setup.runtime.encode(new), strict=True))
        return [self._encodings[text] for text in texts]

    def _kept(self, name: str, draw: Callable[[], Projects]) -> str:
        path = self._setup.kept / self._setup.runtime.fingerprint / f"{name}.db"
        if not path.exists():
            draft = path.with_suffix(".draft")
            for leftover in path.parent.glob(f"{draft.name}*"):
                leftover.unlink()
            self._build(draft, draw())
            draft.rename(path)
        return f"sqlite:///{path}"

    def _build(self, path: Path, projects: Projects) -> None:
        most = max(map(len, projects.values()))
        settings = Settings(database_url=f"sqlite:///{path}", model=str(self._setup.model), max_classes=most)
        with Service(settings) as service:
            fingerprint = service.models.default.runtime.fingerprint
            for project, classes in projects.items():
                for part in chunks(classes.items(), 10_000):
                    texts = [text for name, own in part for text in (*own, *descriptors(name, None))]
                    borrowed = self._encode([self._originals.get(text, text) for text in texts])
                    pairs = zip(texts, borrowed, strict=True)
                    with writing(service.database, Target(project)) as write:
                        rows = ((text, one.vector_bytes, one.states) for text, one in pairs)
                        encodings.add(write.connection, write.project.id, fingerprint, rows)
                    drafts = [NewClass(name=name, examples=own) for name, own in part]
                    service.writer.store(Target(project), Draft(drafts, [], "create"), lambda *_: None)
