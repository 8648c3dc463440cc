"""The shapes of Rasa's POST /model/parse."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from intently.schemas.common import Output
from intently.text import check_storable


class ParseRequest(BaseModel):
    """Other fields are ignored, as Rasa ignores them."""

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
    """Always empty: Intently extracts none."""
    text_tokens: list[tuple[int, int]]
    intent_ranking: list[ParsedIntent]
