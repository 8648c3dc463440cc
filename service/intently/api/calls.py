"""What routes take and give. The dependencies are async, or FastAPI would send each to a thread."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, TypeVarTuple

from fastapi import Depends, Path, Query, Request, Response
from pydantic import AfterValidator
from pydantic_core import to_json
from starlette.convertors import PathConvertor, register_url_convertor

from intently.api.admission import Admission
from intently.errors import Cancelled
from intently.registry.encoding_store import Progress
from intently.schemas.common import PROJECT_NAME_PATTERN, Origin, Revised, Target, Window
from intently.service import Service
from intently.serving.access import Caller, Scope
from intently.text import MAX_NAME_LENGTH, normalize

R = TypeVar("R")
Arguments = TypeVarTuple("Arguments")


class _AnyText(PathConvertor):
    regex = "(?s:.+)"


# `{name:text}` matches what `{name}` does not: a decoded slash or line break.
register_url_convertor("text", _AnyText())

_PROJECT = Query(
    pattern=PROJECT_NAME_PATTERN, description="By default the key's own project, else `default`."
)

ProjectQuery = Annotated[str | None, _PROJECT]
IfRevision = Annotated[int | None, Query(ge=0, description="Write only if the project is at this revision.")]
DryRun = Annotated[bool, Query(description="Answer with what would change, and change nothing.")]
RowId = Annotated[int, Path(ge=0, lt=2**63)]
Words = Annotated[
    str,
    Query(max_length=1000, description="Words to look for, in any order and case."),
    AfterValidator(normalize),
]


@dataclass(frozen=True, slots=True)
class Call:
    service: Service
    caller: Caller
    project: str
    request: Request
    if_revision: int | None = None
    scope: Scope | None = None  # that it needs, if that is more than its route's

    @classmethod
    def of(cls, request: Request, project: str | None, if_revision: int | None = None) -> "Call":
        caller: Caller = request.auth
        chosen = request.scope["intently.project"] = caller.choose_project(project)  # for the log
        return cls(request.app.state.service, caller, chosen, request, if_revision)

    @property
    def target(self) -> Target:
        route = self.request.scope["route"]
        named = self.request.headers.get("x-author", "").encode("latin-1").decode(errors="replace")
        author = self.caller.name or "".join(filter(str.isprintable, named))[:MAX_NAME_LENGTH] or None
        return Target(
            self.project, self.if_revision, Origin(route.name, author, str(self.scope or route.needs.scope))
        )

    async def run_long_task(self, work: Callable[[*Arguments], R], *arguments: *Arguments) -> R:
        """For work that can take minutes. It runs to its end even if the client leaves."""
        admission: Admission = self.request.app.state.admission
        async with admission.transfers.turn(self.project):
            return await self.service.run_long_task(work, *arguments)

    async def disconnect(self) -> None:
        """Waits until the client has left, or has its answer. The body must have been read."""
        while (await self.request.receive())["type"] != "http.disconnect":
            pass

    async def run_while_connected(
        self, work: Callable[[*Arguments, Progress], R], *arguments: *Arguments
    ) -> R:
        """For long work that is of no use without its client. The body must have been read.

        The work's last argument is a `Progress`, which raises once the client has left: call it often.
        """

        def stop_if_left(done: int, total: int) -> None:
            if left.done():
                raise Cancelled("The client left, so the work was stopped.")

        admission: Admission = self.request.app.state.admission
        left = asyncio.create_task(self.disconnect())
        try:
            async with admission.analyses.turn(self.project):
                stop_if_left(0, 0)
                return await self.service.run_long_task(lambda: work(*arguments, stop_if_left))
        finally:
            left.cancel()


async def _reading(request: Request, project: ProjectQuery = None) -> Call:
    return Call.of(request, project)


async def _writing(request: Request, project: ProjectQuery = None, if_revision: IfRevision = None) -> Call:
    return Call.of(request, project, if_revision)


async def _window(
    limit: Annotated[int, Query(ge=0, le=1000)] = 100, offset: Annotated[int, Query(ge=0, lt=2**31)] = 0
) -> Window:
    return Window(limit, offset)


Reading = Annotated[Call, Depends(_reading)]
Writing = Annotated[Call, Depends(_writing)]
Paging = Annotated[Window, Depends(_window)]


def respond(result: Revised[Any], status: int = 200) -> Response:
    """The value is one of our own schemas, so it is not validated again. None is a 204."""
    headers = {"X-Revision": str(result.revision)}
    if result.value is None:
        return Response(status_code=204, headers=headers)
    return Response(to_json(result.value), status, headers, "application/json")
