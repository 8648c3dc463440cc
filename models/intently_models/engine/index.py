"""One project in memory, under one model: its texts, their vectors, and the indexes that search them."""

import heapq
import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from readerwriterlock.rwlock import RWLockFair

from intently_models.arrays import Floats
from intently_models.artifact.manifest import RidgeSpec
from intently_models.engine.model import EncodingSource, Model
from intently_models.engine.patterns import Patterns
from intently_models.engine.project import Contents, ProjectState, Retriever, StoredClass
from intently_models.engine.support import FITTED_TEXTS, Column, ProjectSample, Solution, Support, rank
from intently_models.retrieval import LexicalIndex, VectorIndex
from intently_models.runtime import Runtime

# Among so many classes, those of few texts keep only their centre in memory. A query that needs their
# vectors needs their whole encodings too.
_MANY_CLASSES, _FEW_TEXTS = 5000, 32
SOLVED_TEXTS = 640  # a project of no more keeps its ridge solved


@dataclass(frozen=True, slots=True, eq=False)
class IndexedClass:
    """Never changed, only replaced, so a query can go on using it after it has let go of the lock."""

    stored: StoredClass
    texts: list[str]  # the examples, then the descriptors
    encodings: EncodingSource
    kept_vectors: Floats | None

    @property
    def vectors(self) -> Floats:
        """One for each text."""
        if self.kept_vectors is not None:
            return self.kept_vectors
        found = self.encodings.load(self.texts)
        return np.array([found[text].vector for text in self.texts])

    @property
    def example_vectors(self) -> Floats:
        return self.vectors[: len(self.stored.examples)]

    @property
    def descriptors(self) -> list[str]:
        return self.texts[len(self.stored.examples) :]

    @property
    def column(self) -> Column:
        size = len(self.stored.examples)
        return Column(self.stored, self.texts[:size], self.texts[size:], size)


class ClassVectors(NamedTuple):
    stored: StoredClass
    texts: list[str]
    vectors: NDArray[np.floating]


class WholeProject:
    """All the texts of a small project. The ridge is solved on them when a query first needs it."""

    def __init__(self, columns: list[Column]) -> None:
        self.columns = columns
        self._solution: Solution | None = None

    def solution(self, encodings: EncodingSource, runtime: Runtime, spec: RidgeSpec) -> Solution:
        if self._solution is None:
            self._solution = Solution(Support(self.columns, encodings, runtime), spec, reused=True)
        return self._solution


class ProjectIndex:
    """Hold `lock.gen_rlock()` while you use the attributes. One thread at a time may call `apply`."""

    def __init__(self, model: Model, encodings: EncodingSource, project: ProjectState) -> None:
        self.model = model
        self.encodings = encodings
        self.project = project
        self.lock = RWLockFair()
        self.classes: dict[int, IndexedClass] = {}
        self.ids_by_name: dict[str, int] = {}
        self.holders: dict[str, tuple[int, ...]] = {}  # the classes that hold each text
        self.centres = VectorIndex(model.runtime.dimension)
        self.lexical: LexicalIndex | None = None  # until a query asks for it
        self.out_of_scope: dict[int, str] = {}
        self.out_of_scope_texts: set[str] = set()
        self.out_of_scope_vectors = VectorIndex(model.runtime.dimension)
        self._building_lexical = threading.Lock()
        self.patterns = Patterns({})
        self.sample = ProjectSample([], 0, project.multi_label)
        self.whole: WholeProject | None = None
        self._sampled: list[int] = []  # the first classes by their names' hashes

    @classmethod
    def build(
        cls, model: Model, encodings: EncodingSource, project: ProjectState, contents: Contents
    ) -> "ProjectIndex":
        index = cls(model, encodings, project)
        index.apply(project, contents)
        return index

    def apply(self, project: ProjectState, contents: Contents) -> None:
        """Move to that revision. All that is slow or can fail comes before the lock and the first change."""
        entries, centres = self._indexed(contents)
        unlabelled = self.encodings.vectors(list(contents.out_of_scope.values())).astype(np.float32)
        patterns = self._patterns_after(contents)
        with self.lock.gen_wlock():
            self._replace_classes(contents.removed_classes, entries, centres)
            self._replace_out_of_scope(contents, unlabelled)
            self.project, self.patterns = project, patterns
            self._choose_texts({entry.stored.id for entry in entries} | contents.removed_classes)

    def lacks_lexical(self, retriever: Retriever | None) -> bool:
        return self.lexical is None and (retriever or self.project.retriever) != "faiss"

    def build_lexical(self) -> LexicalIndex:
        """The caller holds the lock for reading."""
        with self._building_lexical:
            if self.lexical is None:
                lexical = LexicalIndex()
                lexical.upsert({class_id: entry.texts for class_id, entry in self.classes.items()})
                self.lexical = lexical
            return self.lexical

    def without(self, example_ids: Collection[int]) -> "ProjectIndex":
        """A copy that answers as the project would if these examples had never been stored."""

        def kept(examples: dict[int, str]) -> dict[int, str]:
            return {key: text for key, text in examples.items() if key not in left_out}

        left_out, changed = set(example_ids), []
        with self.lock.gen_rlock():
            copy = ProjectIndex(self.model, self.encodings, self.project)
            copy.patterns, copy._sampled = self.patterns, self._sampled
            entries, centres = list(self.classes.values()), self.centres.vectors_of(self.classes)
            out_of_scope = kept(self.out_of_scope)
        for place, entry in enumerate(entries):
            if not left_out.isdisjoint(entry.stored.examples):
                # Its texts may have been deleted since, and `apply` would have the source store them again.
                entries[place] = replace(entry, kept_vectors=entry.vectors)
                changed.append(replace(entry.stored, examples=kept(entry.stored.examples)))
        copy._replace_classes(set(), entries, centres)
        copy.apply(copy.project, Contents(changed, out_of_scope))
        return copy

    def with_vectors(self, classes: list[StoredClass]) -> Iterator[ClassVectors]:
        """The vectors that are not in memory are read all at once."""
        texts = [stored.texts() for stored in classes]
        together = [text for own in texts for text in own]
        olds = (old for new in classes if (old := self.classes.get(new.id)) and old.kept_vectors is not None)
        if held := {text: row for old in olds for text, row in zip(old.texts, old.vectors, strict=True)}:
            absent = [text for text in together if text not in held]
            held.update(zip(absent, self.encodings.vectors(absent), strict=True))
            rows = np.array([held[text] for text in together], np.float16)
        else:
            rows = self.encodings.vectors(together)
        for stored, own, end in zip(classes, texts, accumulate(map(len, texts)), strict=True):
            yield ClassVectors(stored, own, rows[end - len(own) : end])

    def _patterns_after(self, contents: Contents) -> Patterns:
        by_class = {**self.patterns.by_class, **dict.fromkeys(contents.removed_classes, ())}
        by_class |= {stored.id: stored.patterns for stored in contents.classes}
        by_class = {class_id: patterns for class_id, patterns in by_class.items() if patterns}
        return self.patterns if by_class == self.patterns.by_class else Patterns(by_class)

    def _choose_texts(self, changed: set[int]) -> None:
        """For the fit, and for the ridge of a small project. Both depend on the contents alone."""
        is_intact = changed.isdisjoint(self._sampled)
        among = (changed.union(self._sampled) & self.classes.keys()) if is_intact else self.classes
        self._sampled = heapq.nsmallest(FITTED_TEXTS, among, lambda key: rank(self.classes[key].stored.name))
        columns = (self.classes[key].column for key in self._sampled)
        sample = ProjectSample(columns, len(self.classes), self.project.multi_label)
        if (sample.columns, sample.overlapping) != (self.sample.columns, self.sample.overlapping):
            self.sample = sample
        self.whole = None
        if len(self.holders) + len(self.out_of_scope) <= SOLVED_TEXTS >= len(self.classes):
            whole = [self.classes[self.ids_by_name[name]].column for name in sorted(self.ids_by_name)]
            if texts := list(self.out_of_scope.values()):
                whole.append(Column(None, texts, size=len(texts)))
            self.whole = WholeProject(whole)

    def _indexed(self, contents: Contents) -> tuple[list[IndexedClass], Floats]:
        """The classes that have changed, and their centres."""
        grown = [self._grown(class_id, added) for class_id, added in contents.added_examples.items()]
        changed = [*self.with_vectors(contents.classes), *grown]
        few = _FEW_TEXTS if len(changed) >= _MANY_CLASSES else 0
        entries = [
            IndexedClass(stored, texts, self.encodings, rows.astype(np.float32) if len(rows) > few else None)
            for stored, texts, rows in changed
        ]
        return entries, _centres(changed, self.model.runtime.dimension)

    def _grown(self, class_id: int, added: dict[int, str]) -> ClassVectors:
        old = self.classes[class_id]
        added, size = dict(sorted(added.items())), len(old.stored.examples)
        stored = replace(old.stored, examples=old.stored.examples | added)
        if not size or next(iter(added)) <= next(reversed(old.stored.examples)):  # a revert restores old ids
            stored.examples = dict(sorted(stored.examples.items()))
            return next(self.with_vectors([stored]))
        texts, before = list(added.values()), old.vectors
        vectors = np.concatenate([before[:size], self.encodings.vectors(texts), before[size:]])
        return ClassVectors(stored, [*old.texts[:size], *texts, *old.descriptors], vectors)

    def _replace_classes(self, removed: set[int], entries: list[IndexedClass], centres: Floats) -> None:
        ids = [entry.stored.id for entry in entries]
        gone = [class_id for class_id in removed if class_id in self.classes]
        earlier = {key: self.classes.pop(key) for key in [*gone, *ids] if key in self.classes}
        for old in earlier.values():
            del self.ids_by_name[old.stored.name]
        for class_id, entry in zip(ids, entries, strict=True):
            self.classes[class_id] = entry
            self.ids_by_name[entry.stored.name] = class_id
        for class_id in [*gone, *ids]:
            before = set(earlier[class_id].texts) if class_id in earlier else set()
            after = set(self.classes[class_id].texts) if class_id in self.classes else set()
            for text in before - after:
                self.holders[text] = tuple(key for key in self.holders[text] if key != class_id)
                if not self.holders[text]:
                    del self.holders[text]
            alone = (class_id,)  # shared by its texts, most of which no other class holds
            for text in after - before:
                self.holders[text] = self.holders.get(text, ()) + alone
        _update(self.centres, gone, ids, centres)
        if self.lexical is not None:
            self.lexical.remove(gone)
            self.lexical.upsert({entry.stored.id: entry.texts for entry in entries})

    def _replace_out_of_scope(self, contents: Contents, vectors: Floats) -> None:
        gone = [key for key in contents.removed_out_of_scope if key in self.out_of_scope]
        for example_id in [*gone, *contents.out_of_scope]:
            if example_id in self.out_of_scope:
                self.out_of_scope_texts.remove(self.out_of_scope.pop(example_id))
        self.out_of_scope.update(contents.out_of_scope)
        self.out_of_scope_texts.update(contents.out_of_scope.values())
        _update(self.out_of_scope_vectors, gone, list(contents.out_of_scope), vectors)


def _centres(entries: list[ClassVectors], dimension: int) -> Floats:
    centres = np.empty((len(entries), dimension), np.float32)
    for centre, entry in zip(centres, entries, strict=True):
        np.add.reduce(entry.vectors, dtype=np.float32, out=centre)
    lengths = np.sqrt(np.einsum("ij,ij->i", centres, centres))
    centres /= np.where(lengths, lengths, 1)[:, None]
    return centres


def _update(index: VectorIndex, gone: list[int], ids: list[int], vectors: Floats) -> None:
    if gone:
        index.remove(gone)
    if ids:
        index.upsert(ids, vectors)
