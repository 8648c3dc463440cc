import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.types import ASGIApp

from intently import __version__
from intently.api import (
    classes,
    classify,
    console,
    docs,
    examples,
    history,
    inbox,
    metrics,
    operations,
    projects,
    quality,
    rasa,
    training,
    transfer,
)
from intently.api.admission import Admission
from intently.api.loopback import LoopbackOnly
from intently.api.problems import handle_errors
from intently.api.prometheus import Metrics
from intently.api.request_log import RequestLog, log_query
from intently.process.logs import configure_logs
from intently.process.resources import (
    RETURN_SECONDS,
    allow_many_connections,
    keep_little_free_memory,
    return_free_memory,
)
from intently.service import Service
from intently.settings import Settings

# A query takes Python's lock dozens of times, and by default a busy thread keeps it for 5 ms each time.
SWITCH_SECONDS = 0.0002
YOUNG_OBJECTS = 10_000  # between collections. At Python's 700, they take much of a large project's loading

# Tried in this order, so the busiest comes first.
ROUTERS = [
    classify.router,
    rasa.router,
    classes.router,
    examples.router,
    projects.router,
    transfer.router,
    history.router,
    quality.router,
    inbox.router,
    training.router,
    operations.router,
    metrics.router,
    docs.router,
    console.router,
]


class _App(docs.DescribedApp):
    def build_middleware_stack(self) -> ASGIApp:
        """Outside even the handler of crashes, so that a 500 has its id too."""
        return RequestLog(super().build_middleware_stack())


def create_app(service: Service | None = None) -> FastAPI:
    """With no service, one is made from the environment when the server starts. The app closes either."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        settings = service.settings if service else Settings()
        if service is None:
            configure_logs(settings)
        with service or Service(settings) as running:
            running.start()
            allow_many_connections()
            keep_little_free_memory()
            running.repeat(return_free_memory, RETURN_SECONDS)
            app.state.service, app.state.metrics = running, Metrics(running)
            if settings.log_texts:
                running.queries.observers.append(log_query)
            sys.setswitchinterval(SWITCH_SECONDS)
            gc.set_threshold(YOUNG_OBJECTS)
            gc.collect()
            gc.freeze()  # or every full collection walks all the imported modules, in the middle of a query
            yield

    app = _App(
        title="Intently",
        summary="Few-shot intent classification: post a few examples, and the next query matches them.",
        version=__version__,
        lifespan=lifespan,
        routes=[route for router in ROUTERS for route in router.routes],  # flat: nested ones match twice
        openapi_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # its spans would hold whole URLs
    )
    app.state.admission = Admission()
    app.add_middleware(LoopbackOnly)
    handle_errors(app)
    return app
