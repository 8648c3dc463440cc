"""The limits on one request's texts, and on all the texts that wait for an answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from intently.errors import Invalid, Overloaded
from intently.process.threads import LONG_SLICE
from intently.settings import Settings
from intently.text import check_lengths, check_total_length

LARGEST_REQUESTS = 2  # the long texts that wait may have so many times the characters of one request


class Backlog:
    """For the event loop alone."""

    def __init__(self, settings: Settings) -> None:
        self.texts = 0
        self._long_characters = 0
        self._settings = settings

    @contextmanager
    def admit(self, texts: Sequence[str]) -> Iterator[None]:
        settings = self._settings
        check_batch_size(len(texts), settings)
        check_lengths(texts, settings.max_text_length)
        check_total_length(texts, settings.max_request_characters)
        long = sum(len(text) for text in texts if len(text) > LONG_SLICE)
        if self.texts and self.texts + len(texts) > settings.max_waiting_texts:
            raise Overloaded(f"{self.texts:,} texts are waiting already. Try again shortly, or add replicas.")
        if long and self._long_characters + long > LARGEST_REQUESTS * settings.max_request_characters:
            raise Overloaded("Too many long texts are waiting already. Try again shortly, or add replicas.")
        self.texts += len(texts)
        self._long_characters += long
        try:
            yield
        finally:
            self.texts -= len(texts)
            self._long_characters -= long


def check_batch_size(size: int, settings: Settings) -> None:
    if size > settings.max_batch:
        raise Invalid(
            f"The batch has {size:,} texts, and the limit is {settings.max_batch:,}. "
            "Split it, or raise INTENTLY_MAX_BATCH.",
            code="too_many_texts",
            limit=settings.max_batch,
        )
