"""What is to be classified: a text, with its subject or the turns before it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Turn:
    role: Literal["user", "assistant"]
    text: str
    index: int  # among the caller's messages


@dataclass(frozen=True, slots=True)
class Query:
    """Its texts are clean. `text` may be blank only beside a subject, or in automatic mail."""

    text: str  # a body, or the user's last message
    subject: str | None = None
    earlier: tuple[Turn, ...] = ()
    turn: int | None = None  # the index of `text` among the caller's messages
    automatic: bool = False  # a mail that says that no person wrote it

    @property
    def size(self) -> int:
        """In characters."""
        return len(self.text) + len(self.subject or "") + sum(len(turn.text) for turn in self.earlier)
