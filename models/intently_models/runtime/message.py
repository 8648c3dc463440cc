"""A text as the tagger reads it: whole if it is short, and otherwise sentence by sentence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from intently_models.runtime.encoding import Encoding
from intently_models.text.passages import Span

SHORT_TEXT = 300  # characters. A longer text is not read whole
DIGEST_CHARACTERS = 600  # about what the encoder reads
RELEVANT_ENOUGH = 0.5


class Part(NamedTuple):
    """A stretch of a message, encoded by itself."""

    span: Span
    encoding: Encoding
    forwarded: bool = False


@dataclass(frozen=True, slots=True)
class Message:
    whole: Encoding  # of a long text, that of its digest
    visible: str  # the text, with spaces in place of markup and quoted replies
    passages: Sequence[Part] = ()  # none if it is one plain request
    is_long: bool = False

    @property
    def text(self) -> str:
        return self.whole.text


def digest(visible: str, passages: Sequence[Part]) -> str:
    """What stands for a long text as an example: its passages that ask for something, in their order."""
    asking = [one for one in passages if one.encoding.tags.relevant >= RELEVANT_ENOUGH]
    chosen = [one for one in asking if not one.forwarded] or asking or passages
    texts = dict.fromkeys(" ".join(visible[slice(*one.span)].split()) for one in chosen[:DIGEST_CHARACTERS])
    return " ".join(texts)[:DIGEST_CHARACTERS]
