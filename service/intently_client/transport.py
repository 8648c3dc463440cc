"""What the blocking and the asynchronous client share."""

import os
from typing import Any, Generic, TypeVar

import httpx

Http = TypeVar("Http", bound=httpx.Client | httpx.AsyncClient)

DEFAULT_URL = "http://127.0.0.1:8000"
MAX_WAIT_SECONDS = 10


class IntentlyError(Exception):
    """The server refused a request. A connection that fails raises httpx's own errors."""

    def __init__(
        self, status: int, detail: str, code: str | None = None, facts: dict[str, Any] | None = None
    ) -> None:
        super().__init__(status, detail)
        self.code = code  # stable, unlike the detail
        self.facts = facts or {}  # the whole error, with the values that its detail names
        self.status = status
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.status}: {self.detail}"


class Connected(Generic[Http]):
    _http_type: type[Http]

    def __init__(
        self,
        url: str | None = None,
        *,
        key: str | None = None,
        project: str | None = None,
        timeout: float = 30,
        retries: int = 2,
        author: str | None = None,
    ) -> None:
        key = key or os.environ.get("INTENTLY_API_KEY")
        self._http: Http = self._http_type(
            base_url=url or os.environ.get("INTENTLY_URL") or DEFAULT_URL,
            headers=given(
                Authorization=(key and f"Bearer {key}") or None, **{"X-Author": author and author.encode()}
            ),
            timeout=timeout,
        )
        self._project = project
        self._retries = retries


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def pause(response: httpx.Response) -> int | None:
    """The seconds to wait before asking again, if the server said to."""
    seconds = response.headers.get("retry-after", "")
    if response.status_code in (429, 503) and seconds.isdecimal():
        return min(int(seconds), MAX_WAIT_SECONDS)
    return None


def checked(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    if response.headers.get("content-type") != "application/problem+json":  # a proxy's page
        raise IntentlyError(response.status_code, response.reason_phrase)
    problem = response.json()
    raise IntentlyError(response.status_code, problem["detail"], problem.get("code"), problem)
