"""A batch's texts are checked one by one, and its answers are sent in bounded memory."""

from collections.abc import Iterator, Sequence
from itertools import chain

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from intently.errors import Invalid
from intently.query_forms import SentQuery, read_listed_query
from intently.schemas.classify import BadText, Batch
from intently.serving.backlog import check_batch_size
from intently.settings import MEGABYTE, Settings
from intently_models.engine.answer import Answer

STREAMED_BYTES = MEGABYTE  # a class's metadata, which may be as large, is repeated with each answer


def read_batch(batch: Batch, settings: Settings) -> list[SentQuery | BadText]:
    """Without `partial`, the first bad one is raised."""
    check_batch_size(len(batch.texts), settings)
    items: list[SentQuery | BadText] = []
    for index, item in enumerate(batch.texts):
        try:
            items.append(read_listed_query(item, settings.max_text_length, "texts", index))
        except Invalid as error:
            if not batch.partial:
                raise
            items.append(BadText(error=error.detail, code=error.code))
    return items


def respond_to_batch(results: Sequence[Answer | BadText], revision: int) -> Response:
    headers, pieces, start = {"X-Revision": str(revision)}, _pieces(results), bytearray()
    for piece in pieces:
        start += piece
        if len(start) > STREAMED_BYTES:
            return StreamingResponse(chain([bytes(start)], pieces), 200, headers, "application/json")
    return Response(bytes(start), 200, headers, "application/json")


def _pieces(results: Sequence[Answer | BadText]) -> Iterator[bytes]:
    yield b'{"results":['
    for index, result in enumerate(results):
        yield b"," * bool(index) + to_json(result)
    yield b"]}"
