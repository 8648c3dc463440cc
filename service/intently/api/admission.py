"""Bounds on queued and running requests. Past them one gets a 429, and costs neither memory nor a thread.

All of it runs on the event loop. Queries have a bound of their own, in intently.serving.queries.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from intently.errors import Overloaded

MAX_ADMITTED = 256  # of each kind
# Starlette has 40 threads. Neither kind can take them all, so reads go on while writes wait for a lock.
THREADS = 16
LARGEST_BODIES = 4  # the bodies in memory may be, together, so many times their limit


class RequestQueue:
    """Requests of one kind, which take turns."""

    def __init__(self, kind: str, at_once: int) -> None:
        self._kind = kind
        self._turns = asyncio.Semaphore(at_once)
        self._admitted = 0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if self._admitted >= MAX_ADMITTED:
            raise Overloaded(f"{self._admitted} {self._kind} are waiting already. Try again shortly.")
        self._admitted += 1
        try:
            async with self._turns:
                yield
        finally:
            self._admitted -= 1


class Admission:
    def __init__(self) -> None:
        self.reads = RequestQueue("reads", THREADS)
        self.writes = RequestQueue("writes", THREADS)
        self.long_tasks = RequestQueue("long tasks", MAX_ADMITTED)  # they wait for `Service.run_long_task`
        self._body_bytes: Counter[str] = Counter()  # by the setting that limits them

    def reserve(self, setting: str, limit: int, size: int) -> None:
        if self._body_bytes[setting] + size > LARGEST_BODIES * limit:
            raise Overloaded("Too many large bodies are waiting already. Try again shortly.")
        self._body_bytes[setting] += size

    def release(self, setting: str, size: int) -> None:
        self._body_bytes[setting] -= size
