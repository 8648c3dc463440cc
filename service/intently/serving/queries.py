"""A query's way to the engine: admit it, find its project's current index, and take an inference thread.

It goes on in intently_models.engine.pipeline.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from time import perf_counter
from weakref import WeakValueDictionary

from intently.process.threads import Batcher, InferencePool
from intently.query_forms import SentQuery, read_query
from intently.schemas.common import Revised
from intently.serving.answer_ids import AnswerId
from intently.serving.backlog import Backlog, is_short_query
from intently.serving.indexes import Indexes, View
from intently.settings import Settings
from intently_models.engine import Answer, Engine, Model, Options, Outcome, ProjectIndex, Query

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, eq=False)
class _Request:
    project: str
    queries: Sequence[Query]
    options: Options
    arrived: float = field(default_factory=perf_counter)
    view: View | None = None  # if the index is known to be up to date


@dataclass(frozen=True, slots=True)
class Served:
    """A request that was answered, as its observers see it."""

    view: View
    outcomes: list[Outcome]  # one for each text
    seconds: dict[str, float]  # of the stages before the engine


def engine_of(settings: Settings) -> Engine:
    return Engine(settings.shortlist_size, settings.support_size)


class QueryService:
    """Answers the queries of every project, from the event loop."""

    def __init__(
        self, indexes: Indexes, engine: Engine, inference: InferencePool, settings: Settings, id_key: bytes
    ) -> None:
        # Each is told of every request that `classify` answers. It runs on the event loop: it must not wait.
        self.observers: list[Callable[[Served], None]] = []
        self.backlog = Backlog(settings)
        self.id_key = id_key  # signs the answers' ids
        self._indexes = indexes
        self._engine = engine
        self._max_length = settings.max_text_length
        self._inference = inference
        self._batcher: Batcher[_Request, Served | None] = Batcher(inference, self._answer_together)
        self._loaders = ThreadPoolExecutor(16, "load")
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def classify(
        self, project: str, items: Sequence[str | SentQuery], options: Options
    ) -> Revised[list[Answer]]:
        sent = [read_query(item, self._max_length) for item in items]
        request = _Request(project, [item.query for item in sent], options)
        sizes = [query.size for query in request.queries]
        is_short = is_short_query(sizes)
        with self.backlog.admit(project, sizes):
            served = await (self._answer_short(request) if is_short else self._answer_in_bulk(request))
        for outcome in served.outcomes:
            class_id = served.view.index.ids_by_name.get(outcome.answer.label or "", 0)
            outcome.answer.id = AnswerId.new(served.view.project.id, class_id).signed(self.id_key)
        for observe in self.observers:
            try:
                observe(served)
            except Exception:
                log.exception("An observer of queries failed")
        restored = map(SentQuery.restore, sent, (outcome.answer for outcome in served.outcomes))
        answers = list(restored) if is_short else await asyncio.to_thread(lambda: list(restored))
        if served.view.stale:
            answers = [answer.model_copy(update={"stale": True}) for answer in answers]
        return Revised(answers, answers[0].revision if answers else served.view.project.revision)

    def run(self, index: ProjectIndex, queries: Sequence[str | Query], options: Options) -> list[Outcome]:
        """For work outside a query, such as an evaluation: any number of clean texts, and no observers."""
        classify = partial(self._engine.classify, index, options)
        return _in_order(queries, self._inference.map(classify, sorted(queries, key=_size), _size))

    def close(self) -> None:
        self._loaders.shutdown(cancel_futures=True)

    async def _answer_short(self, request: _Request) -> Served:
        if served := await self._batcher.run(
            request, request.project
        ):  # nearly every query ends with this one hop
            return served
        view, seconds = await self._load(request)
        served = await self._batcher.run(replace(request, view=view), request.project)
        assert served
        return replace(served, seconds=seconds)

    async def _answer_in_bulk(self, request: _Request) -> Served:
        view, seconds = await self._load(request)
        classify = partial(self._engine.classify, view.index, request.options)
        by_length = await self._inference.map_async(classify, sorted(request.queries, key=_size), _size)
        return Served(view, _in_order(request.queries, by_length), seconds)

    def _answer_together(self, requests: list[_Request]) -> list[Served | Exception | None]:
        """On an inference thread, for requests of one text. None means that the index must be loaded."""
        taken = perf_counter()
        results: dict[_Request, Served | Exception | None] = dict.fromkeys(requests)
        by_model: dict[Model, list[tuple[_Request, View]]] = {}
        for request in requests:
            try:
                if view := request.view or self._check(request):
                    by_model.setdefault(view.index.model, []).append((request, view))
            except Exception as error:
                results[request] = error
        check_seconds = (perf_counter() - taken) / len(requests)
        for model, ready in by_model.items():
            started = perf_counter()
            queries = self._engine.read(model, [request.queries[0] for request, _ in ready])
            encode_seconds = (perf_counter() - started) / len(ready)
            for (request, view), query in zip(ready, queries, strict=True):
                try:
                    outcome = self._engine.answer(view.index, request.options, query, encode_seconds)
                except Exception as error:
                    results[request] = error
                else:
                    seconds = {"queue": taken - request.arrived, "check": check_seconds}
                    results[request] = Served(view, [outcome], seconds)
        return list(results.values())

    def _check(self, request: _Request) -> View | None:
        view = self._indexes.check(request.project, request.arrived)
        return view if view and not view.index.lacks_lexical(request.options.retriever) else None

    async def _load(self, request: _Request) -> tuple[View, dict[str, float]]:
        """Loading can take long, so it keeps off the inference threads, and takes one thread a project."""

        def load() -> tuple[View, dict[str, float]]:
            started = perf_counter()
            queued = {"queue": started - request.arrived}
            if view := self._check(request):
                return view, queued | {"check": perf_counter() - started}
            view = self._indexes.current(request.project, request.arrived)
            if view.index.lacks_lexical(request.options.retriever):
                with view.index.lock.gen_rlock():
                    view.index.build_lexical()
            return view, queued | {"load": perf_counter() - started}

        async with self._loading.setdefault(request.project, asyncio.Lock()):
            return await asyncio.wrap_future(self._loaders.submit(load))


def _size(query: str | Query) -> int:
    return len(query) if isinstance(query, str) else query.size


def _in_order(queries: Sequence[str | Query], by_length: Iterable[Outcome]) -> list[Outcome]:
    """Queries are answered shortest first, since those of like length share the encoder's passes."""
    places = sorted(range(len(queries)), key=lambda place: _size(queries[place]))
    outcomes = dict(zip(places, by_length, strict=True))
    return [outcomes[place] for place in range(len(queries))]
