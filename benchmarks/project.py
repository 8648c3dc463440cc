"""A project in this process, for the benchmarks that switch parts of the engine off."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from intently.query_forms import read_query
from intently.settings import Settings
from intently.text import normalize
from intently_models.artifact.folder import find_model
from intently_models.engine import (
    Answer,
    Contents,
    Engine,
    MemoryEncodings,
    Model,
    Options,
    ProjectIndex,
    ProjectState,
    Query,
    StoredClass,
)
from intently_models.engine.reading import Message
from intently_models.runtime import Runtime, prepare


@cache
def load_model(name: str | Path) -> Model:
    settings = Settings()
    return Model(str(name), Runtime(prepare(find_model(str(name)), settings.cache_dir, settings.encoder_dir)))


class Project:
    """It encodes a query once, however often it is asked."""

    def __init__(
        self,
        model: Model,
        classes: Mapping[str, Sequence[str]],
        descriptions: Mapping[str, str] | None = None,
        multi_label: bool = False,
    ) -> None:
        ids = count()
        stored = [
            StoredClass(
                next(ids),
                name,
                (descriptions or {}).get(name),
                examples={next(ids): text for text in dict.fromkeys(map(normalize, texts))},
            )
            for name, texts in classes.items()
        ]
        state = ProjectState(multi_label=multi_label)
        self.index = ProjectIndex.build(model, MemoryEncodings(model.runtime), state, Contents(stored))
        self._messages: dict[Query, Message] = {}

    def set_share(self, out_of_scope_share: float | None) -> None:
        self.index.apply(replace(self.index.project, out_of_scope_share=out_of_scope_share), Contents())

    def ask(self, items: Sequence[object], uses_matcher: bool = True, **options: Any) -> list[Answer]:
        """Each item is a query in any form that the API takes."""
        engine, limit = Engine(uses_matcher=uses_matcher), Settings().max_text_length
        queries = [read_query(item, limit).query for item in items]
        new = sorted(
            dict.fromkeys(one for one in queries if one not in self._messages), key=lambda one: one.size
        )
        self._messages.update(zip(new, engine.read(self.index.model, new), strict=True))
        return [
            engine.answer(self.index, Options(**options), self._messages[query]).answer for query in queries
        ]
