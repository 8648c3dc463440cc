"""A request's way to the inference threads: admit it, find the project's current index, run the pipeline."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakValueDictionary

from intently.classify.indexes import Indexes, View
from intently.classify.pipeline import Outcome, Pipeline
from intently.classify.project_index import ProjectIndex
from intently.errors import Invalid, Overloaded
from intently.inference import Batcher, Inference
from intently.models import Model
from intently.schemas.classify import Answer, Options
from intently.schemas.common import Revised
from intently.settings import Settings
from intently.text import check_lengths

log = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class _Request:
    project: str
    texts: Sequence[str]
    options: Options
    arrived: float = field(default_factory=time.perf_counter)
    view: View | None = None  # once the index is known to be up to date
    seconds: dict[str, float] = field(default_factory=dict)  # of the stages before the encoder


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
        self._batcher: Batcher[_Request, list[Outcome]] = Batcher(inference, self._answer_together)
        self._loaders = ThreadPoolExecutor(16, "load")
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def classify(self, project: str, texts: Sequence[str], options: Options) -> Revised[list[Answer]]:
        self._admit(texts)
        self.waiting += len(texts)
        try:
            view, outcomes = await self._answer(_Request(project, texts, options))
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
        run = partial(self._pipeline.run, View(index), options)
        return _in_order(texts, self._inference.map(run, sorted(texts, key=len)))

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

    async def _answer(self, request: _Request) -> tuple[View, list[Outcome]]:
        outcomes = await self._batcher.run(request)  # nearly every query ends with this one hop
        if request.view is None:
            started = time.perf_counter()
            request.view = await self._load(request.project, request.arrived, request.options)
            request.seconds["load"] = time.perf_counter() - started
            outcomes = await self._batcher.run(request)
        if len(request.texts) > 1:
            run = partial(self._pipeline.run, request.view, request.options)
            answered = await self._inference.map_async(run, sorted(request.texts, key=len))
            outcomes = _in_order(request.texts, answered)
        if outcomes:
            outcomes[0].seconds.update(request.seconds)
        return request.view, outcomes

    def _answer_together(self, requests: list[_Request]) -> list[list[Outcome] | Exception]:
        """Check each request's project, and answer those of one text whose index is up to date."""
        started = time.perf_counter()
        results: dict[_Request, list[Outcome] | Exception] = {request: [] for request in requests}
        by_model: dict[Model, list[tuple[_Request, View]]] = {}
        for request in requests:
            try:
                if (view := request.view or self._check(request, started)) and len(request.texts) == 1:
                    by_model.setdefault(view.index.model, []).append((request, view))
            except Exception as error:
                results[request] = error
        for model, ready in by_model.items():
            queries = self._pipeline.encode(model, [request.texts[0] for request, _ in ready])
            for (request, view), encoded in zip(ready, queries, strict=True):
                try:
                    results[request] = [self._pipeline.answer(view, request.options, *encoded)]
                except Exception as error:
                    results[request] = error
        return list(results.values())

    def _check(self, request: _Request, taken_at: float) -> View | None:
        started = time.perf_counter()
        view = self._indexes.check(request.project, request.arrived)
        request.seconds.update(queue=taken_at - request.arrived, check=time.perf_counter() - started)
        if view and not view.index.lacks_lexical(request.options.retriever):
            request.view = view
        return request.view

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


def _in_order(texts: Sequence[str], by_length: Iterable[Outcome]) -> list[Outcome]:
    """Texts are answered shortest first, since those of like length share the encoder's passes."""
    places = sorted(range(len(texts)), key=lambda place: len(texts[place]))
    outcomes = dict(zip(places, by_length, strict=True))
    return [outcomes[place] for place in range(len(texts))]
