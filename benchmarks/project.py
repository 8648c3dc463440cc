"""A project in this process, for the benchmarks that switch parts of the engine off."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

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
    StoredClass,
)
from intently_models.runtime import Runtime, prepare


@cache
def load_model(name: str | Path) -> Model:
    settings = Settings()
    return Model(str(name), Runtime(prepare(find_model(str(name)), settings.cache_dir, settings.encoder_dir)))


class Project:
    def __init__(self, model: Model, classes: Mapping[str, Sequence[str]], multi_label: bool = False) -> None:
        ids = count()
        stored = [
            StoredClass(
                next(ids), name, examples={next(ids): text for text in dict.fromkeys(map(normalize, texts))}
            )
            for name, texts in classes.items()
        ]
        state = ProjectState(multi_label=multi_label)
        self.index = ProjectIndex.build(model, MemoryEncodings(model.runtime), state, Contents(stored))

    def ask(self, texts: Sequence[str], uses_matcher: bool = True, **options: Any) -> list[Answer]:
        outcomes = Engine(uses_matcher=uses_matcher).classify(
            self.index, Options(**options), list(map(normalize, texts))
        )
        return [outcome.answer for outcome in outcomes]
