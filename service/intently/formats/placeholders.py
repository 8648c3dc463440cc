import re
from collections.abc import Mapping

from intently.formats.options import ReadLimits

# Lex's own limit. It bounds how far a text of many placeholders can grow.
MAX_VALUE_CHARACTERS = 140


def fill_placeholders(
    text: str, placeholder: re.Pattern[str], values: Mapping[str, str], limits: ReadLimits
) -> str:
    """Put a value in each slot, or else the slot's name, which is the pattern's first group."""
    if len(text) > limits.text_characters:  # it is refused anyway
        return text
    return placeholder.sub(lambda match: values.get(match[1], "")[:MAX_VALUE_CHARACTERS] or match[1], text)
