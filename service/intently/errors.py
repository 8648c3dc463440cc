"""Everything that the service refuses. The message names the cause and the fix."""

from collections.abc import Mapping


class IntentlyError(Exception):
    """`code` is stable, for programs and for the console. `facts` are the values that the message names."""

    status = 500
    code = "server_error"

    def __init__(
        self, detail: str, headers: Mapping[str, str] | None = None, *, code: str = "", **facts: object
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.headers = dict(headers or {})
        self.code = code or self.code
        self.facts = facts


class Unreadable(IntentlyError):
    status, code = 400, "unreadable_body"


class Unauthorized(IntentlyError):
    status, code = 401, "key_missing"

    def __init__(self, detail: str, *, code: str = "") -> None:
        super().__init__(detail, {"WWW-Authenticate": "Bearer"}, code=code)


class Forbidden(IntentlyError):
    status, code = 403, "forbidden"


class NotFound(IntentlyError):
    status, code = 404, "not_found"


class MethodNotAllowed(IntentlyError):
    status, code = 405, "method_not_allowed"


class Conflict(IntentlyError):
    status, code = 409, "conflict"


class Gone(IntentlyError):
    status, code = 410, "gone"


class RevisionMoved(IntentlyError):
    status, code = 412, "revision_moved"


class TooLarge(IntentlyError):
    status, code = 413, "body_too_large"


class Invalid(IntentlyError):
    status, code = 422, "invalid_request"


class _Temporary(IntentlyError):
    def __init__(self, detail: str, *, code: str = "") -> None:
        super().__init__(detail, {"Retry-After": "1"}, code=code)


class Overloaded(_Temporary):
    status, code = 429, "overloaded"


class Unavailable(_Temporary):
    status, code = 503, "unavailable"


class Cancelled(IntentlyError):
    """The client has left, so nobody reads this."""

    status, code = 400, "cancelled"
