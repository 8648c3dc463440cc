"""The features of the classes that were scored last, under a budget."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter

from cachetools import LRUCache

from intently_models.artifact.manifest import PriorSpec
from intently_models.runtime.encoding import Encoding, stack_features
from intently_models.scoring.class_features import ClassFeatures, class_features

DEFAULT_BYTES = 24_000_000  # about 500 classes of five examples

_TEXT = attrgetter("text")


class FeatureCache:
    """Keyed by a class's texts, so no entry is ever wrong."""

    def __init__(self, spec: PriorSpec, budget_bytes: int) -> None:
        self._spec = spec
        self._entries: LRUCache[tuple[str, ...], ClassFeatures] = LRUCache(budget_bytes, attrgetter("nbytes"))
        self._lock = threading.Lock()

    def features_of(self, classes: Sequence[Sequence[Encoding]]) -> list[ClassFeatures]:
        keys = [tuple(sorted(map(_TEXT, texts))) for texts in classes]
        with self._lock:
            found = {key: features for key in keys if (features := self._entries.get(key))}
        if absent := {key: texts for key, texts in zip(keys, classes, strict=True) if key not in found}:
            # In the keys' order, since a sum's last bits depend on it.
            stacked = stack_features([one for texts in absent.values() for one in sorted(texts, key=_TEXT)])
            made = dict(zip(absent, class_features(stacked, list(map(len, absent)), self._spec), strict=True))
            with self._lock, suppress(ValueError):  # one is larger than the whole budget
                self._entries.update(made)
            found |= made
        return [found[key] for key in keys]
