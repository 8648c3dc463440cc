"""Bounds on queued and running requests. Past them one gets a 429, and costs neither memory nor a thread.

All of it runs on the event loop. Queries have a bound of their own, in intently.serving.queries.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from intently.errors import Overloaded
from intently.service import LONG_TASKS

MAX_ADMITTED = 256  # of each kind, for one project
BUSY_PROJECTS = 4  # it takes so many projects at their limits to reach one of the server's
# Starlette has 40 threads. Neither kind can take them all, so reads go on while writes wait for a lock.
THREADS = 16
LARGEST_BODIES = 4  # the bodies in memory may be, together, so many times their limit


class RequestQueue:
    """Requests of one kind, which take turns. No project can take every turn, or every place in the queue."""

    def __init__(self, kind: str, at_once: int) -> None:
        self._kind = kind
        self._turns = asyncio.Semaphore(at_once)
        self._share = at_once // BUSY_PROJECTS
        self._project_turns: dict[str, asyncio.Semaphore] = {}
        self._admitted: Counter[str] = Counter()

    @asynccontextmanager
    async def turn(self, project: str) -> AsyncIterator[None]:
        admitted = self._admitted
        if admitted[project] >= MAX_ADMITTED or admitted.total() >= BUSY_PROJECTS * MAX_ADMITTED:
            raise Overloaded(f"Too many {self._kind} are waiting already. Try again shortly.")
        admitted[project] += 1
        try:
            async with self._project_turns.setdefault(project, asyncio.Semaphore(self._share)), self._turns:
                yield
        finally:
            admitted[project] -= 1
            if not admitted[project]:
                del admitted[project], self._project_turns[project]


class Admission:
    def __init__(self) -> None:
        self.reads = RequestQueue("reads", THREADS)
        self.writes = RequestQueue("writes", THREADS)
        # These take no thread until they join one of the two queues below.
        self.long_requests = RequestQueue("long tasks", BUSY_PROJECTS * MAX_ADMITTED)
        self.transfers = RequestQueue("long tasks", LONG_TASKS // 2)
        self.analyses = RequestQueue("long tasks", LONG_TASKS // 2)
        self._body_bytes: Counter[str] = Counter()  # by the setting that limits them

    def reserve(self, setting: str, limit: int, size: int) -> None:
        if self._body_bytes[setting] + size > LARGEST_BODIES * limit:
            raise Overloaded("Too many large bodies are waiting already. Try again shortly.")
        self._body_bytes[setting] += size

    def release(self, setting: str, size: int) -> None:
        self._body_bytes[setting] -= size
