from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from intently.api.problems import problem
from intently.errors import Forbidden
from intently.serving.access import is_loopback


class LoopbackOnly:
    """With no key, the only danger is the user's browser: another site's page, or its name pointed here."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._own_host: str | None = None  # the last that passed; parsing it each time would show in a query

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["app"].state.service.keyring.is_open:
            headers = Headers(scope=scope)
            if foreign := self._foreign_header(headers.get("host", "localhost"), headers.get("origin")):
                detail = f"This server has no key, so it refuses a foreign {foreign}. Set INTENTLY_API_KEY."
                app = problem(Forbidden(detail, code="foreign_origin"))
        await app(scope, receive, send)

    def _foreign_header(self, host: str, origin: str | None) -> str | None:
        if host != self._own_host:
            if _loopback_port(f"//{host}") is None:
                return "Host"
            self._own_host = host
        if origin is not None and _loopback_port(origin) != _loopback_port(f"//{host}"):
            return "Origin"
        return None


def _loopback_port(url: str) -> int | None:
    try:
        parts = urlsplit(url)
        return (parts.port or 0) if is_loopback(parts.hostname or "") and parts.username is None else None
    except ValueError:
        return None
