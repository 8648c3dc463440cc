"""What /metrics shows. Several workers share their counts through files, so any of them can answer."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector

from intently.errors import Unavailable
from intently.service import Service
from intently.serving.queries import Served
from intently.store import jobs
from intently_models.engine.answer import Reason

_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_SHARE_SECONDS = 1
_STAGE_BUCKETS = (1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.1, 0.5, 2.5)
_REQUEST_BUCKETS = (1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


@contextmanager
def shared_metrics(workers: int) -> Iterator[None]:
    """Start the workers inside this block: prometheus_client reads the variable when it is imported."""
    if workers == 1 or _FOLDER_VARIABLE in os.environ:
        yield
        return
    with TemporaryDirectory(prefix="intently-metrics-") as folder:
        os.environ[_FOLDER_VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[_FOLDER_VARIABLE]


class Metrics:
    """No label comes from a caller, so the number of series is bounded."""

    def __init__(self, service: Service) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._service = service
        self._folder = Path(folder) if (folder := os.environ.get(_FOLDER_VARIABLE)) else None
        self._registry = CollectorRegistry()
        own = None if self._folder else self._registry
        requests = Counter("intently_requests", "Requests.", ["method", "route", "status"], registry=own)
        request_seconds = Histogram(
            "intently_request_seconds",
            "From a request's headers to its answer.",
            ["method", "route"],
            registry=own,
            buckets=_REQUEST_BUCKETS,
        )
        stage_seconds = Histogram(
            "intently_stage_seconds",
            "Each stage of a query.",
            ["stage"],
            registry=own,
            buckets=_STAGE_BUCKETS,
        )
        answers = Counter(
            "intently_answers", "Texts classified. Any reason but match abstains.", ["reason"], registry=own
        )
        # `labels` takes longer than counting does.
        self._requests, self._request_seconds = cache(requests.labels), cache(request_seconds.labels)
        self._stage_seconds = cache(stage_seconds.labels)
        self._answers = {reason: answers.labels(reason) for reason in get_args(Reason)}
        self._registry.register(self)
        service.queries.observers.append(self._count_query)
        if self._folder:
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
            service.repeat(self._share_waiting, _SHARE_SECONDS)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._request_seconds(method, route).observe(seconds)

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        waiting = self._service.queries.backlog.texts + self._waiting_elsewhere()
        yield GaugeMetricFamily("intently_waiting_texts", "Texts admitted and not yet answered.", waiting)
        counts = None
        with suppress(Unavailable), self._service.database.read() as connection:
            counts = jobs.count_by_status(connection)
        yield GaugeMetricFamily("intently_database_up", "1 if the database answers.", counts is not None)
        by_status = GaugeMetricFamily("intently_jobs", "Jobs in the database.", labels=["status"])
        for status, count in (counts or {}).items():
            by_status.add_metric([status], count)
        yield by_status

    def _count_query(self, served: Served) -> None:
        for outcome in served.outcomes:
            self._answers[outcome.answer.reason].inc()
        for stages in (served.seconds, *(outcome.seconds for outcome in served.outcomes)):
            for stage, seconds in stages.items():
                self._stage_seconds(stage).observe(seconds)

    def _share_waiting(self) -> None:
        """Not as a shared Gauge, where the last value of a worker that was killed would stay for good."""
        if self._folder:
            draft = self._folder / f"{os.getpid()}.draft"
            draft.write_text(str(self._service.queries.backlog.texts))
            draft.replace(draft.with_suffix(".waiting"))

    def _waiting_elsewhere(self) -> int:
        alive_since = time.time() - 5 * _SHARE_SECONDS
        return sum(
            int(path.read_text())
            for path in (self._folder.glob("*.waiting") if self._folder else ())
            if path.stem != str(os.getpid()) and path.stat().st_mtime > alive_since
        )
