from typing import Annotated

from fastapi import Query, Response

from intently.api.calls import Paging, Reading, RowId, Words, Writing, respond
from intently.api.problems import problem_responses
from intently.api.routing import needs, new_router
from intently.schemas.classes import CreatedExamples, Example, ExamplePatch, NewExamples, WrittenExample
from intently.schemas.common import Page
from intently.schemas.patterns import Pattern
from intently.serving.access import Scope

router = new_router("examples")


@router.post("/examples", status_code=201, response_model=CreatedExamples, responses=problem_responses(412))
@needs(Scope.WRITE)
def add_examples(new: NewExamples, call: Writing) -> Response:
    """Add texts to a class that exists, or store them as out of scope."""
    return respond(call.service.examples.add(call.target, new), 201)


@router.get("/examples", response_model=Page[Example])
@needs(Scope.WRITE)
def list_examples(
    call: Reading,
    window: Paging,
    label: Annotated[Words, Query(max_length=1000, description="Only this class's examples.")] = "",
    out_of_scope: Annotated[
        bool | None, Query(description="Only those with no class, or none of them.")
    ] = None,
    q: Words = "",
    text: Annotated[Words, Query(max_length=1000, description="Only those with this very text.")] = "",
    pattern: Annotated[
        Pattern | None, Query(description="Only those that a class's pattern would match.")
    ] = None,
) -> Response:
    """Oldest first."""
    return respond(call.service.examples.search(call.project, window, label, out_of_scope, q, text, pattern))


@router.get("/examples/{id}", response_model=Example)
@needs(Scope.WRITE)
def get_example(id: RowId, call: Reading) -> Response:
    return respond(call.service.examples.get(call.project, id))


@router.patch("/examples/{id}", response_model=WrittenExample, responses=problem_responses(412))
@needs(Scope.WRITE)
def patch_example(id: RowId, patch: ExamplePatch, call: Writing) -> Response:
    """Move or edit. If the class holds the text already, that example stays, and is returned."""
    return respond(call.service.examples.patch(call.target, id, patch))


@router.delete("/examples/{id}", status_code=204, responses=problem_responses(412))
@needs(Scope.WRITE)
def delete_example(id: RowId, call: Writing) -> Response:
    return respond(call.service.examples.delete(call.target, id))
