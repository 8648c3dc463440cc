"""A batch's texts are checked one by one, and its answers are sent in bounded memory."""

import secrets
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from cachetools import LRUCache
from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from intently.api.calls import respond
from intently.errors import Invalid
from intently.query_forms import SentQuery, read_listed_query
from intently.schemas.classify import Answers, BadText, Batch
from intently.schemas.common import Revised
from intently.serving.backlog import check_batch_size
from intently.settings import MEGABYTE, Settings
from intently_models.engine.answer import Answer, Requested

WithMetadata = TypeVar("WithMetadata", Answer, Requested)

STREAMED_BYTES = MEGABYTE  # of metadata, which a batch repeats with each answer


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


def respond_to_batch(results: list[Answer | BadText], revision: int) -> Response:
    metadata, size = _MetadataJson(), 0
    for value in (value for result in results for value in _metadata_of(result)):
        if (size := size + len(metadata.of(value))) > STREAMED_BYTES:
            headers = {"X-Revision": str(revision)}
            return StreamingResponse(_pieces(results, metadata), 200, headers, "application/json")
    return respond(Revised(Answers.model_construct(results=results), revision))


class _MetadataJson:
    """A class's metadata is one object in all its answers, and is serialised once."""

    def __init__(self) -> None:
        self._by_identity: LRUCache[int, bytes] = LRUCache(16)

    def of(self, value: Any) -> bytes:
        if id(value) not in self._by_identity:
            self._by_identity[id(value)] = to_json(value)
        return self._by_identity[id(value)]


def _pieces(results: Sequence[Answer | BadText], metadata: _MetadataJson) -> Iterator[bytes]:
    placeholder = secrets.token_hex()

    def hollow(part: WithMetadata) -> WithMetadata:
        return part.model_copy(update={"metadata": placeholder})

    for index, result in enumerate(results):
        values = _metadata_of(result)
        if isinstance(result, Answer):
            result = hollow(result)
            result.intents = result.intents and [hollow(one) for one in result.intents]
        first, *others = to_json(result).split(to_json(placeholder))
        yield (b"," if index else b'{"results":[') + first
        for value, following in zip(values, others, strict=True):
            yield metadata.of(value) + following
    yield b"]}"


def _metadata_of(result: Answer | BadText) -> list[Any]:
    """In the order of the JSON."""
    if isinstance(result, BadText):
        return []
    return [result.metadata, *(one.metadata for one in result.intents or ())]
