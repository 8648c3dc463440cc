"""A request's way to the inference threads: admit it, find the project's current index, run the pipeline."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from weakref import WeakValueDictionary

from intently.classify.indexes import Indexes, View
from intently.classify.pipeline import Outcome, Pipeline
from intently.classify.project_index import ProjectIndex
from intently.errors import Invalid, Overloaded
from intently.inference import SLICE, Inference
from intently.schemas.classify import Answer, Options
from intently.schemas.common import Revised
from intently.settings import Settings
from intently.text import check_lengths

log = logging.getLogger(__name__)


class Classifier:
    def __init__(
        self, indexes: Indexes, pipeline: Pipeline, inference: Inference, settings: Settings
    ) -> None:
        # Each is told of every query that `classify` answers. It runs on the event loop: it must not wait.
        self.observers: list[Callable[[Outcome], None]] = []
        self.waiting = 0  # texts
        self._indexes = indexes
        self._pipeline = pipeline
        self._inference = inference
        self._settings = settings
        self._loaders = ThreadPoolExecutor(16, "load")
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def classify(self, project: str, texts: Sequence[str], options: Options) -> Revised[list[Answer]]:
        self._admit(texts)
        self.waiting += len(texts)
        try:
            view, outcomes = await self._answer(project, texts, options)
        finally:
            self.waiting -= len(texts)
        for observe in self.observers:
            try:
                for outcome in outcomes:
                    observe(outcome)
            except Exception:
                log.exception("An observer of queries failed")
        revision = (outcomes[0].project if outcomes else view.index.project).revision
        return Revised([outcome.answer for outcome in outcomes], revision)

    def run(self, index: ProjectIndex, texts: Sequence[str], options: Options) -> list[Outcome]:
        """For work outside a query, such as an evaluation: any number of clean texts, and no observers."""
        return list(self._inference.map(partial(self._pipeline.run, View(index), options), texts))

    def close(self) -> None:
        self._loaders.shutdown(cancel_futures=True)

    def _admit(self, texts: Sequence[str]) -> None:
        settings = self._settings
        if len(texts) > settings.max_batch:
            raise Invalid(
                f"The batch has {len(texts):,} texts, and the limit is {settings.max_batch:,}. "
                "Split it, or raise INTENTLY_MAX_BATCH."
            )
        check_lengths(texts, settings.max_text_length)
        if self.waiting and self.waiting + len(texts) > settings.max_waiting_texts:
            raise Overloaded(
                f"{self.waiting:,} texts are waiting already. Try again shortly, or add replicas."
            )

    async def _answer(
        self, project: str, texts: Sequence[str], options: Options
    ) -> tuple[View, list[Outcome]]:
        arrived = time.perf_counter()

        def check_and_run() -> tuple[View, list[Outcome]] | None:
            view = self._indexes.check(project, arrived)
            if view is None or view.index.lacks_lexical(options.retriever):
                return None
            return view, self._pipeline.run(view, options, texts[:SLICE])

        done = await self._inference.run(check_and_run)  # nearly every query ends with this one hop
        view, outcomes = done or (await self._load(project, arrived, options), [])
        if rest := texts[len(outcomes) :]:
            run = partial(self._pipeline.run, view, options)
            if len(rest) == 1:
                outcomes += await self._inference.run(partial(run, rest))
            else:
                outcomes += await self._inference.map_async(run, rest)
        return view, outcomes

    async def _load(self, project: str, arrived: float, options: Options) -> View:
        """Loading can take long, so it keeps off the inference threads, and takes one thread a project."""

        def load() -> View:
            view = self._indexes.current(project, arrived)
            if view.index.lacks_lexical(options.retriever):
                with view.index.lock.reading():
                    view.index.build_lexical()
            return view

        async with self._loading.setdefault(project, asyncio.Lock()):
            return await asyncio.wrap_future(self._loaders.submit(load))
