"""The one definition of acceptable text, and of when two texts are the same."""

import unicodedata
from collections.abc import Iterable

import regex

from intently.errors import Invalid

MAX_NAME_LENGTH = 256

_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\N{BRAILLE PATTERN BLANK}]")
_SURROGATE = regex.compile(r"\p{Cs}")
# Normalising takes quadratic time in a run of marks, and no script needs one this long.
_ENDLESS_MARKS = regex.compile(r"(?<!\p{M})\p{M}{256}")
PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\u2060\ufeff"


def check_storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("the text contains a NUL character (U+0000); remove it")
    if not text.isascii() and _SURROGATE.search(text):
        raise ValueError("the text contains a lone surrogate, which is half of a character; send it whole")
    return text


def is_blank(text: str) -> bool:
    return _VISIBLE.search(text) is None


def normalize(text: str) -> str:
    """Trim and put in NFC. Raises ValueError for what cannot be stored; blank text passes."""
    check_storable(text)
    if not text.isascii() and _ENDLESS_MARKS.search(text):
        raise ValueError("the text stacks over 255 combining marks on one character; remove them")
    return unicodedata.normalize("NFC", text.strip(PADDING))


def clean_text(text: str) -> str:
    if is_blank(text):
        raise ValueError("the text is blank; send at least one visible character")
    return normalize(text)


def clean_name(name: str) -> str:
    name = clean_text(name)
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"the name has {len(name):,} characters; shorten it to {MAX_NAME_LENGTH}")
    if name in (".", ".."):
        raise ValueError("'.' and '..' cannot stand in a URL's path; choose another name")
    return name


def check_lengths(texts: Iterable[str], limit: int) -> None:
    for text in texts:
        if len(text) > limit:
            raise Invalid(
                f"The text that starts {text[:40]!r} has {len(text):,} characters, and the limit is "
                f"{limit:,}. Shorten it, or raise INTENTLY_MAX_TEXT_LENGTH.",
                code="text_too_long",
                limit=limit,
            )


def check_total_length(texts: Iterable[str], limit: int) -> None:
    if (total := sum(map(len, texts))) > limit:
        raise Invalid(
            f"The texts have {total:,} characters together, and the limit is {limit:,}. "
            "Send them in parts, or raise INTENTLY_MAX_REQUEST_CHARACTERS.",
            code="request_too_long",
            limit=limit,
        )
