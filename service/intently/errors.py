"""Everything that the service refuses. The message names the cause and the fix."""

from collections.abc import Mapping


class IntentlyError(Exception):
    status = 500

    def __init__(self, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.detail = detail
        self.headers = dict(headers or {})


class Unauthorized(IntentlyError):
    status = 401

    def __init__(self, detail: str) -> None:
        super().__init__(detail, {"WWW-Authenticate": "Bearer"})


class Forbidden(IntentlyError):
    status = 403


class NotFound(IntentlyError):
    status = 404


class Conflict(IntentlyError):
    status = 409


class RevisionMoved(IntentlyError):
    status = 412


class TooLarge(IntentlyError):
    status = 413


class Invalid(IntentlyError):
    status = 422


class _Temporary(IntentlyError):
    def __init__(self, detail: str) -> None:
        super().__init__(detail, {"Retry-After": "1"})


class Overloaded(_Temporary):
    status = 429


class Unavailable(_Temporary):
    status = 503
