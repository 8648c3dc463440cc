"""The limits on one request's texts, and on all the texts that wait for an answer."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from intently.errors import Invalid, Overloaded
from intently.settings import Settings
from intently.text import check_total_length

SHORT_TEXT = 400  # characters. A longer one is bulk work, which holds up no short one
LARGEST_REQUESTS = 2  # so many fit in the queue, however long their texts are
OVERBOOKING = 4  # at this multiple of the limit, even a project with nothing waiting keeps to its share


def is_short_query(sizes: Sequence[int]) -> bool:
    return len(sizes) == 1 and sizes[0] <= SHORT_TEXT


class Backlog:
    """A text takes a place for each `SHORT_TEXT` of its length. It is for the event loop alone.

    One project may fill the queue while it is alone. Once the queue is full, a project is still admitted up
    to an equal share. Its short queries have a share apart from its bulk work, as they have threads apart.
    """

    def __init__(self, settings: Settings) -> None:
        self.texts = 0
        self._places: Counter[tuple[str, bool]] = Counter()  # by project, and whether for short queries
        self._settings = settings

    @contextmanager
    def admit(self, project: str, sizes: Sequence[int]) -> Iterator[None]:
        """A query's size is in characters, with its subject and its earlier turns."""
        settings, limit = self._settings, self._settings.max_waiting_texts
        check_batch_size(len(sizes), settings)
        check_total_length(sum(sizes), settings.max_request_characters)
        by_length = sum(math.ceil(size / SHORT_TEXT) for size in sizes)
        places = max(len(sizes), min(by_length, limit // LARGEST_REQUESTS))
        owner = project, is_short_query(sizes)
        own, taken = self._places[owner], self._places.total()
        share = limit / (len(self._places) + (owner not in self._places))
        if not (
            taken + places <= limit or own + places <= share or (not own and taken < OVERBOOKING * limit)
        ):
            raise Overloaded(f"{self.texts:,} texts are waiting already. Try again shortly, or add replicas.")
        self.texts += len(sizes)
        self._places[owner] += places
        try:
            yield
        finally:
            self.texts -= len(sizes)
            self._places -= Counter({owner: places})


def check_batch_size(size: int, settings: Settings) -> None:
    if size > settings.max_batch:
        raise Invalid(
            f"The batch has {size:,} texts, and the limit is {settings.max_batch:,}. "
            "Split it, or raise INTENTLY_MAX_BATCH.",
            code="too_many_texts",
            limit=settings.max_batch,
        )
