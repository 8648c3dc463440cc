"""An English text with its negations taken out."""

import regex

_IRREGULAR = {"can": "can", "won": "will"}
_NEGATION = regex.compile(
    r"\b(?:(?<irregular>can|won)(?:['’]?t|not)\b"
    r"|(?<verb>do|does|did|is|are|was|were|has|have|had|should|would|could)n['’]?t\b"
    r"|(?:not|never|no longer|no)\b ?)",
    regex.IGNORECASE,
)


def without_negation(text: str) -> str:
    return _NEGATION.sub(
        lambda found: found["verb"] or _IRREGULAR.get((found["irregular"] or "").lower(), ""), text
    )
