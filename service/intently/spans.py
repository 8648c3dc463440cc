"""The engine reads a text trimmed and in NFC. Its caller wants places in the text as it was sent."""

import unicodedata
from bisect import bisect_right

from intently.text import PADDING
from intently_models.engine.answer import Answer, Span


def with_spans_as_sent(answer: Answer, sent: str, clean: str) -> Answer:
    if sent == clean:
        return answer
    trimmed, offset = sent.strip(PADDING), len(sent) - len(sent.lstrip(PADDING))

    def composed_length(end: int) -> int:
        return len(unicodedata.normalize("NFC", trimmed[:end]))

    def place(position: int) -> int:
        if trimmed != clean:
            position = bisect_right(range(len(trimmed) + 1), position, key=composed_length) - 1
        return offset + position

    def moved(span: Span | None) -> Span | None:
        if span is None:
            return None
        return (0, len(sent)) if span == (0, len(clean)) else (place(span[0]), place(span[1]))

    intents = answer.intents and [one.model_copy(update={"span": moved(one.span)}) for one in answer.intents]
    return answer.model_copy(update={"span": moved(answer.span), "intents": intents})
