"""A project that lives in memory alone: its index, and the writes that change it."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import count
from typing import Any

from intently.errors import Conflict, NotFound, RevisionMoved
from intently.formats import DatasetClass
from intently.schemas.classes import LISTED_COPIES, Example, fields_of
from intently.schemas.patterns import check_patterns
from intently.text import wording
from intently_models.engine import Contents, MemoryEncodings, Model, ProjectIndex, ProjectState, StoredClass
from intently_models.runtime import Encoding


class _Encodings(MemoryEncodings):
    """It can forget a text while a query still asks for it, so only a write keeps one."""

    def load(self, texts: Sequence[str]) -> dict[str, Encoding]:
        return self._find_or_encode(texts)

    def forget(self, text: str) -> None:
        self.kept.pop(text, None)


class MemoryProject:
    """Takes clean names and texts. A write is one revision, which a query sees whole or not at all."""

    def __init__(self, model: Model, state: ProjectState) -> None:
        self._encodings = _Encodings(model.runtime)
        self.index = ProjectIndex(model, self._encodings, state)
        self._class_ids, self._example_ids = count(1), count(1)
        self._writing = threading.Lock()
        self._by_wording: dict[str, dict[int, tuple[str, str | None]]] = {}  # each example's text and label

    def put(self, classes: Sequence[DatasetClass], out_of_scope: Sequence[str], *, overwrite: bool) -> None:
        with self._writing:
            names = set() if overwrite else set(self.index.ids_by_name.keys() & [one.name for one in classes])
            for entry in classes:
                if entry.name in names:
                    raise Conflict(
                        f"A class called {entry.name!r} exists already. Add to it with add_examples, "
                        "or pass replace=True to add_class.",
                        code="class_exists",
                        name=entry.name,
                    )
                if not overwrite:
                    names.add(entry.name)
            if any(entry.patterns for entry in classes):
                by_name = {entry.stored.name: entry.stored.patterns for entry in self.index.classes.values()}
                check_patterns(by_name | {entry.name: entry.patterns for entry in classes})
            self._apply(Contents(list(map(self._stored, classes)), self._new_out_of_scope(out_of_scope)))

    def add_examples(self, name: str, texts: Sequence[str]) -> None:
        with self._writing:
            old = self._named(name)
            examples = self._numbered([*old.examples.values(), *texts], old.examples)
            self._apply(Contents([replace(old, examples=examples)]))

    def remove_examples(self, name: str | None, texts: Iterable[str]) -> None:
        unwanted = set(texts)
        with self._writing:
            if name is None:
                ids = {key for key, text in self.index.out_of_scope.items() if text in unwanted}
                self._apply(Contents(removed_out_of_scope=ids))
            else:
                old = self._named(name)
                examples = {key: text for key, text in old.examples.items() if text not in unwanted}
                self._apply(Contents([replace(old, examples=examples)]))

    def remove_class(self, name: str) -> None:
        with self._writing:
            self._apply(Contents(removed_classes={self._named(name).id}))

    def configure(self, settings: Mapping[str, Any], if_revision: int) -> int:
        """Returns the new revision."""
        with self._writing:
            if self.index.project.revision != if_revision:
                raise RevisionMoved("Another thread changed the classifier meanwhile. Try again.")
            self.index.apply(replace(self.index.project, revision=if_revision + 1, **settings), Contents())
            return if_revision + 1

    def elsewhere(self, label: str | None, texts: Iterable[str]) -> list[Example]:
        """The examples of other labels with one of these texts, whatever its case and punctuation."""
        with self._writing:
            alike = {
                key: row for text in texts for key, row in self._by_wording.get(wording(text), {}).items()
            }
        rivals = [(key, text, own) for key, (text, own) in sorted(alike.items()) if own != label]
        return [Example(id=key, text=text, label=own) for key, text, own in rivals[:LISTED_COPIES]]

    def frozen_index(self) -> ProjectIndex:
        """A copy that later writes do not reach."""
        return self.index.without(())

    def names(self) -> list[str]:
        with self.index.lock.gen_rlock():
            return sorted(self.index.ids_by_name, key=self.index.ids_by_name.__getitem__)

    def contents(self) -> tuple[list[DatasetClass], list[str]]:
        """The classes and the out-of-scope examples, oldest first."""
        with self.index.lock.gen_rlock():
            stored = [indexed.stored for _, indexed in sorted(self.index.classes.items())]
            out_of_scope = list(self.index.out_of_scope.values())
        return list(map(DatasetClass.of, stored)), out_of_scope

    def _named(self, name: str) -> StoredClass:
        if name not in self.index.ids_by_name:
            raise NotFound(
                f"There is no class {name!r}. `classes` lists them; add_class adds one.",
                code="class_not_found",
                name=name,
            )
        return self.index.classes[self.index.ids_by_name[name]].stored

    def _stored(self, entry: DatasetClass) -> StoredClass:
        """What a class had before keeps its id, as in the database, where ids break ties."""
        old = self._named(entry.name) if entry.name in self.index.ids_by_name else None
        examples = self._numbered(entry.examples, old.examples if old else {})
        class_id = old.id if old else next(self._class_ids)
        return StoredClass(class_id, entry.name, examples=examples, **deepcopy(fields_of(entry)))

    def _new_out_of_scope(self, texts: Sequence[str]) -> dict[int, str]:
        return self._numbered([text for text in texts if text not in self.index.out_of_scope_texts], {})

    def _numbered(self, texts: Sequence[str], old: dict[int, str]) -> dict[int, str]:
        ids = {text: key for key, text in old.items()}
        return dict(sorted((ids.get(text) or next(self._example_ids), text) for text in dict.fromkeys(texts)))

    def _apply(self, change: Contents) -> None:
        index = self.index
        touched = change.removed_classes.union(stored.id for stored in change.classes) & index.classes.keys()
        old_texts = [text for class_id in touched for text in index.classes[class_id].texts]
        old_texts += [index.out_of_scope[key] for key in change.removed_out_of_scope]
        gone = {key: index.out_of_scope[key] for key in change.removed_out_of_scope}
        before = _examples([index.classes[class_id].stored for class_id in touched], gone)
        index.apply(replace(index.project, revision=index.project.revision + 1), change)
        after = _examples(change.classes, change.out_of_scope)
        for key, text, _ in before - after:
            del self._by_wording[words := wording(text)][key]
            if not self._by_wording[words]:
                del self._by_wording[words]
        for key, text, label in after - before:
            self._by_wording.setdefault(wording(text), {})[key] = text, label
        for text in old_texts:
            if text not in index.holders and text not in index.out_of_scope_texts:
                self._encodings.forget(text)


def _examples(
    classes: Iterable[StoredClass], out_of_scope: Mapping[int, str]
) -> set[tuple[int, str, str | None]]:
    labelled = [(key, text, stored.name) for stored in classes for key, text in stored.examples.items()]
    return {*labelled, *((key, text, None) for key, text in out_of_scope.items())}
