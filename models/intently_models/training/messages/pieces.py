"""A made-up message, as pieces whose tags and classes are known."""

from typing import NamedTuple

from intently_models.training.domains import Intent


class Piece(NamedTuple):
    """The tags are those of `tags.py`, in their order. One that is `None` is not known."""

    text: str
    relevant: float | None = True
    negated: bool | None = False
    excess: bool | None = False
    starts: bool | None = False  # of its first token
    argument: bool | None = False
    hypothetical: float | None = False
    follow_up: bool | None = False
    intent: Intent | None = None  # the class that it asks for, or negates
    meaning: str | None = None  # a plainer text that says the same; empty if it adds nothing to its message

    @property
    def asks(self) -> bool:
        return self.intent is not None and not self.negated


Pieces = list[Piece]  # joined as they are, so each brings its own spaces


def padding(text: str) -> Piece:
    return Piece(text, relevant=False, negated=None, excess=None, meaning="")


def untagged(text: str) -> Piece:
    return Piece(text, None, None, None, None, None, None, None, meaning="")


def follow_up(text: str) -> Piece:
    return Piece(text, True, None, argument=None, hypothetical=None, follow_up=True, meaning="")


def is_follow_up(pieces: Pieces) -> bool:
    return any(piece.follow_up for piece in pieces)


def text_of(pieces: Pieces) -> str:
    return "".join(piece.text for piece in pieces)
