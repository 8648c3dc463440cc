from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from intently.api.routing import needs, new_router
from intently.serving.access import Scope

router = new_router("operations")


@router.get("/metrics", response_class=PlainTextResponse)
@needs(Scope.CLASSIFY)
def metrics(request: Request) -> Response:
    """Requests, each stage's time, abstentions, the queue and jobs, for Prometheus."""
    return PlainTextResponse(request.app.state.metrics.render(), media_type="text/plain; version=0.0.4")
