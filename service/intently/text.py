"""The one definition of acceptable text, and of when two texts are the same."""

import unicodedata
from collections.abc import Iterable

import regex

from intently.errors import Invalid

MAX_NAME_LENGTH = 256

# Parts of patterns, for `regex.VERSION1`.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ーｰﾞﾟ]"
# What carries a word on. In the scripts above nothing does, and in Korean a particle follows with no space.
LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}--\p{{Hangul}}]"
INVISIBLE = r"[\p{Cf}\p{Default_Ignorable_Code_Point}]"

_VISIBLE = regex.compile(r"[^\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\N{BRAILLE PATTERN BLANK}]")
_SURROGATE = regex.compile(r"\p{Cs}")
# Normalising takes quadratic time in a run of marks, and no script needs one this long.
_ENDLESS_MARKS = regex.compile(r"(?<!\p{M})\p{M}{256}")
_SEPARATORS = regex.compile(r"[\s\p{Terminal_Punctuation}\p{Quotation_Mark}¿¡…]+")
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


def wording(text: str) -> str:
    """The same for texts that differ only in case, spacing and sentence punctuation."""
    return _SEPARATORS.sub(" ", text.casefold()).strip() or text


def replaced(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """Each is a start, an end and a new text. They come in order."""
    parts, done = [], 0
    for start, end, replacement in replacements:
        parts += [text[done:start], replacement]
        done = end
    return "".join(parts) + text[done:]


def check_lengths(texts: Iterable[str], limit: int) -> None:
    for text in texts:
        if len(text) > limit:
            raise Invalid(
                f"The text that starts {text[:40]!r} has {len(text):,} characters, and the limit is "
                f"{limit:,}. Shorten it, or raise INTENTLY_MAX_TEXT_LENGTH.",
                code="text_too_long",
                limit=limit,
            )


def check_total_length(total: int, limit: int) -> None:
    if total > limit:
        raise Invalid(
            f"The texts have {total:,} characters together, and the limit is {limit:,}. "
            "Send them in parts, or raise INTENTLY_MAX_REQUEST_CHARACTERS.",
            code="request_too_long",
            limit=limit,
        )
