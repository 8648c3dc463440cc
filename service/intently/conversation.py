"""Chat messages in OpenAI's shape."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from intently.errors import Invalid
from intently.text import is_blank

Role = Literal["user", "assistant"]

_TEXT_PARTS = ("text", "input_text", "output_text")


def content_text(content: object) -> str:
    """The words of a message's `content`, which is a text or a list of parts."""
    if not isinstance(content, list | tuple):
        return content if isinstance(content, str) else ""
    parts = (
        p.get("text") if isinstance(p, Mapping) and p.get("type", "text") in _TEXT_PARTS else p
        for p in content
    )
    return "\n".join(part for part in parts if isinstance(part, str))


def turns_of(messages: Sequence[object]) -> list[tuple[Role, str, int]]:
    """What the user and the assistant said, up to the user's last words: its role, its text and its index."""
    turns: list[tuple[Role, str, int]] = []
    for index, message in enumerate(messages):
        # An SDK's own message objects are pydantic models.
        fields = dict(message) if isinstance(message, Mapping | BaseModel) else {}
        role: Any = fields.get("role")
        if not isinstance(role, str) and "type" not in fields:
            raise Invalid(f"messages[{index}] has no role. A message is {{'role': …, 'content': …}}.")
        if role in ("user", "assistant") and not is_blank(text := content_text(fields.get("content"))):
            turns.append((role, text, index))
    while turns and turns[-1][0] != "user":
        turns.pop()
    if not turns:
        raise Invalid("No message has the role 'user' and a text.", cause="no_user_message")
    return turns
