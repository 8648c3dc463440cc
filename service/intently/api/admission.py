"""Bounds on queued and running requests. Past them one gets a 429, and costs neither memory nor a thread.

All of it runs on the event loop. Queries have a bound of their own, in intently.serving.queries.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import Request

from intently.errors import Overloaded
from intently.schemas.common import DEFAULT_PROJECT
from intently.service import LONG_TASKS

MAX_ADMITTED = 256  # of each kind, for one project
BUSY_PROJECTS = 4  # it takes so many projects at their limits to reach one of the server's
# Starlette has 40 threads. Neither kind can take them all, so reads go on while writes wait for a lock.
THREADS = 16
# Large bodies may be, together, so many times their limit:
ARRIVING_BODIES = 16  # those that are still coming, by the bytes that have come
LARGEST_BODIES = 4  # those that have come and wait in memory, for one project


def project_of(request: Request) -> str:
    """Before the route has checked it, and so only good for taking turns."""
    named = request.path_params.get("name") if request.scope["path"].startswith("/projects/") else None
    own: str | None = request.auth.project if "auth" in request.scope else None
    return own or named or request.query_params.get("project") or DEFAULT_PROJECT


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


class ByteBudget:
    """Room for bodies, in multiples of the setting that limits each. One project may take half of all."""

    def __init__(self, bodies_a_project: int) -> None:
        self._bodies = bodies_a_project
        self._taken: Counter[tuple[str, str | None]] = Counter()  # by setting and project, or none for all

    def take(self, setting: str, limit: int, project: str, size: int) -> None:
        room = self._bodies * limit
        if self._taken[setting, project] + size > room or self._taken[setting, None] + size > 2 * room:
            raise Overloaded("Too many large bodies are waiting already. Try again shortly.")
        self._taken.update({(setting, project): size, (setting, None): size})

    def release(self, setting: str, project: str, size: int) -> None:
        self._taken -= Counter({(setting, project): size, (setting, None): size})


class Admission:
    def __init__(self) -> None:
        self.reads = RequestQueue("reads", THREADS)
        self.writes = RequestQueue("writes", THREADS)
        # These take no thread until they join one of the two queues below.
        self.long_requests = RequestQueue("long tasks", BUSY_PROJECTS * MAX_ADMITTED)
        self.transfers = RequestQueue("long tasks", LONG_TASKS // 2)
        self.analyses = RequestQueue("long tasks", LONG_TASKS // 2)
        self.arriving_bodies = ByteBudget(ARRIVING_BODIES)
        self.whole_bodies = ByteBudget(LARGEST_BODIES)
