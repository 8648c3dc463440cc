"""The shapes of Rasa's POST /model/parse."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from intently.schemas.common import Output
from intently.text import check_storable


class ParseRequest(BaseModel):
    """A `token` is taken as the key. Other fields are ignored, as Rasa ignores them."""

    text: Annotated[str, AfterValidator(check_storable)]
    message_id: str | int | None = None


class ParsedIntent(Output):
    name: str | None
    confidence: float


class Parsed(Output):
    text: str
    intent: ParsedIntent
    """`nlu_fallback` below the threshold."""
    entities: list[Any] = Field(default_factory=list)
    """Those of a button's payload. Intently extracts none from prose."""
    text_tokens: list[tuple[int, int]]
    intent_ranking: list[ParsedIntent]
    response_selector: dict[str, Any] | None = Field(None, exclude_if=lambda value: value is None)
    """With `retrieval_intents`: the best responses of each retrieval intent in the ranking."""
