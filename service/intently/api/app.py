import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from intently import __version__
from intently.api import classes, classify, docs, examples, operations, projects
from intently.api.loopback import LoopbackOnly
from intently.api.problems import handle_errors
from intently.service import Service
from intently.settings import Settings

# Tried in this order, so the busiest comes first.
ROUTERS = [
    classify.router,
    classes.router,
    examples.router,
    projects.router,
    operations.router,
    docs.router,
]


def create_app(service: Service | None = None) -> FastAPI:
    """With no service, one is made from the environment when the server starts. The app closes either."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with service or Service(Settings()) as running:
            running.start()
            app.state.service = running
            gc.collect()
            gc.freeze()  # or every full collection walks all the imported modules, in the middle of a query
            yield

    app = docs.DescribedApp(
        title="Intently",
        summary="Few-shot intent classification: post a few examples, and the next query matches them.",
        version=__version__,
        lifespan=lifespan,
        routes=[route for router in ROUTERS for route in router.routes],  # flat: nested ones match twice
        openapi_url=None,
        redirect_slashes=False,
    )
    app.add_middleware(LoopbackOnly)
    handle_errors(app)
    return app
