from typing import Annotated

from fastapi import Body, Query, Response
from pydantic import Discriminator, Field, Tag

from intently.api.calls import Paging, Reading, Words, Writing, respond
from intently.api.problems import problem_responses
from intently.api.routing import REVISION_HEADER, needs, new_router
from intently.errors import Invalid
from intently.schemas.classes import (
    Class,
    ClassContent,
    ClassPatch,
    ClassSummary,
    CreatedClasses,
    Merged,
    NewClass,
    WrittenClass,
)
from intently.schemas.common import ClassName, Page
from intently.serving.access import Scope

router = new_router("classes")

OneOrMany = Annotated[
    Annotated[NewClass, Tag("<one>")] | Annotated[list[NewClass], Field(fail_fast=True), Tag("<many>")],
    Discriminator(lambda body: "<many>" if isinstance(body, list) else "<one>"),
]


@router.post(
    "/classes", status_code=201, response_model=CreatedClasses, responses=problem_responses(409, 412)
)
@needs(Scope.WRITE)
def create_classes(body: Annotated[OneOrMany, Body()], call: Writing) -> Response:
    """Add a class, or a list of them: all or none. The next query can match them."""
    return respond(call.service.classes.create(call.target, body if isinstance(body, list) else [body]), 201)


@router.get("/classes", response_model=Page[ClassSummary])
@needs(Scope.WRITE)
def list_classes(call: Reading, window: Paging, q: Words = "") -> Response:
    """Oldest first. `q` searches names and descriptions, and the class of that very name leads."""
    return respond(call.service.classes.search(call.project, q, window))


@router.get("/classes/{name:text}", response_model=Class)
@needs(Scope.WRITE)
def get_class(name: ClassName, call: Reading) -> Response:
    return respond(call.service.classes.get(call.project, name))


@router.put(
    "/classes/{name:text}",
    response_model=WrittenClass,
    responses={201: {"model": WrittenClass, "headers": REVISION_HEADER}, **problem_responses(412)},
)
@needs(Scope.WRITE)
def put_class(name: ClassName, content: ClassContent, call: Writing) -> Response:
    """Create or replace. Examples that stay keep their ids."""
    result, is_new = call.service.classes.put(call.target, name, content)
    return respond(result, 201 if is_new else 200)


@router.patch("/classes/{name:text}", response_model=Class, responses=problem_responses(409, 412))
@needs(Scope.WRITE)
def patch_class(name: ClassName, patch: ClassPatch, call: Writing) -> Response:
    """Rename the class or change its settings. It keeps its id and examples."""
    return respond(call.service.classes.patch(call.target, name, patch))


@router.delete(
    "/classes/{name:text}",
    status_code=204,
    responses={200: {"model": Merged, "headers": REVISION_HEADER}, **problem_responses(412)},
)
@needs(Scope.WRITE)
def delete_class(
    name: ClassName,
    call: Writing,
    merge_into: Annotated[
        ClassName | None, Query(description="A class, new or not, that gets its examples and patterns.")
    ] = None,
    merge_out_of_scope: Annotated[bool, Query(description="Keep its examples, as out of scope.")] = False,
) -> Response:
    """A merge answers with a body, and 200, only if a third label holds the words of a moved example."""
    if merge_into and merge_out_of_scope:
        raise Invalid("Send either `merge_into` or `merge_out_of_scope`.")
    if merge_into or merge_out_of_scope:
        return respond(call.service.classes.merge(call.target, name, merge_into))
    return respond(call.service.classes.delete(call.target, name))
