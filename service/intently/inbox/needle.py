"""The text that an erasure looks for, in every spelling that is still that text."""

import unicodedata
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import regex

from intently.inbox.numbers import digits_of
from intently.inbox.phone_numbers import TRUNK_PREFIXES
from intently.inbox.redaction import forms_of, mask
from intently.text import INVISIBLE, LETTER, replaced

MASK = "[erased]"
LONG_NUMBER = 6  # digits. One that has so many is found however it is grouped

_HIDDEN = "\u200b"  # what every invisible character is folded to
_INVISIBLE = regex.compile(INVISIBLE)
_SAME = {"İ": "i", "ı": "i", "’": "'", "‘": "'", "ʼ": "'", "−": "-"}
_LETTER = regex.compile(LETTER, regex.VERSION1)
_HANGUL = regex.compile(r"\p{Hangul}")
_NUMBER = regex.compile(r"[(+ ]{0,3}\d[\d ()./-]*")
_IBAN = regex.compile(r"[a-z]{2} ?\d\d[a-z\d -]{11,}")
_BETWEEN_DIGITS = regex.compile(r"(?<=\d)[ ()./-]{1,8}(?=\d)")
_NUMBER_GAP = rf"[ ()./\-{_HIDDEN}]{{0,8}}"
_DIALLED_FIRST = (
    rf"(?:(?:(?:\+|00)\d{{1,3}}|{'|'.join(map(str, TRUNK_PREFIXES))}){_NUMBER_GAP})?(?:0{_NUMBER_GAP})?"
)


class _Table(dict[int, str]):
    """For `str.translate`, filled as characters are met."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        self[code] = self._convert(chr(code))
        return self[code]


class Needle:
    """Finds a text whatever its case, spacing, Unicode form and invisible characters."""

    def __init__(self, text: str, *, whole_words: bool = True) -> None:
        self._folding = _Table(_fold)
        self._letters = _Table(lambda character: "".join(filter(str.isalnum, _fold(character))))
        self._seen: dict[str, bool] = {}
        self._folded = folded = " ".join(text.translate(self._folding).replace(_HIDDEN, "").split())
        self._is_long_number = bool(_NUMBER.fullmatch(folded)) and len(digits_of(folded)) >= LONG_NUMBER
        masked = mask(text)
        # Where queries are masked, it reads as `masked_form` and each of its values is known by a hash.
        self.masked_values = [forms_of(folded)] if self._is_long_number else masked.values
        self.masked_form = None if self._is_long_number or not masked.values else Needle(masked.text)
        if self._is_long_number:
            self._cores = forms_of(folded)
            pattern = _number_pattern(digits_of(folded), self._cores, whole_words)
        else:
            self._cores = {text.translate(self._letters)}
            pattern = _text_pattern(folded, is_iban=bool(masked.values and _IBAN.fullmatch(folded)))
            pattern = _as_whole_words(folded, pattern) if whole_words else pattern
        self._pattern = regex.compile(pattern, regex.VERSION1)

    def is_in(self, text: str | None) -> bool:
        """The slow part is remembered, so a second pass over the same texts is quick."""
        letters = (text or "").translate(self._letters)
        if not text or not any(core in letters for core in self._cores):
            return False
        if text not in self._seen:
            self._seen[text] = bool(self._pattern.search(text.translate(self._folding)))
        return self._seen[text]

    def masked(self, value: Any) -> Any:
        """Of any JSON. Keys stay, since programs read them, and so does a number that is another number."""
        if isinstance(value, dict):
            return {key: self.masked(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.masked(item) for item in value]
        if isinstance(value, str):
            return MASK.join(map(self._masked_text, value.split(MASK)))
        if isinstance(value, bool | None):
            return value
        return MASK if self._is_number(str(value).removesuffix(".0")) else value

    def _is_number(self, written: str) -> bool:
        if self._is_long_number and written.isdecimal():
            return not self._cores.isdisjoint(forms_of(written))
        return written == self._folded

    def _masked_text(self, text: str) -> str:
        if not self.is_in(text):
            return text
        places = [place for place, character in enumerate(text) for _ in self._folding[ord(character)]]
        matches = self._pattern.finditer(text.translate(self._folding))
        return replaced(
            text, ((places[found.start()], places[found.end() - 1] + 1, MASK) for found in matches)
        )


def _fold(character: str) -> str:
    if character.isspace():
        return " "
    if _INVISIBLE.match(character):
        return _HIDDEN
    if character in _SAME or (category := unicodedata.category(character)) == "So":  # ™ is not "tm"
        return _SAME.get(character, character)
    if category == "Pd":
        return "-"
    if category == "Nd":
        return str(unicodedata.decimal(character))
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())


def _number_pattern(digits: str, forms: set[str], whole_words: bool) -> str:
    """With or without the codes that are dialled before a phone number."""
    spellings = [rf"\+?{_NUMBER_GAP.join(digits)}"]
    if len(digits) >= 9:
        spellings += [_DIALLED_FIRST + _NUMBER_GAP.join(form) for form in sorted(forms)]
    pattern = "|".join(spellings)
    return rf"(?<!\d)(?:{pattern})(?!\d)" if whole_words else pattern


def _text_pattern(folded: str, *, is_iban: bool) -> str:
    if is_iban:
        return _NUMBER_GAP.join(filter(str.isalnum, folded))
    has_long_number = len(digits_of(folded)) >= LONG_NUMBER and "@" not in folded
    if has_long_number:
        folded = _BETWEEN_DIGITS.sub("", folded)
    parts = [regex.escape(folded[0])]
    for before, character in pairwise(folded):
        if character == " ":
            parts.append(f"[ {_HIDDEN}]++")
        elif has_long_number and (before + character).isdecimal():
            parts.append(_NUMBER_GAP + character)
        else:
            parts.append(f"{_HIDDEN}*+{regex.escape(character)}")
    # A mark or a Korean vowel or final that follows makes the last character another.
    return "".join(parts) + r"(?![\p{M}\u1160-\u11ff])"


def _as_whole_words(folded: str, pattern: str) -> str:
    before, after = [], []
    if _LETTER.match(folded[0]):
        before.append(LETTER)
    if _HANGUL.match(folded[0]):
        before.append(r"\p{Hangul}")
    if _LETTER.match(folded[-1]):
        after.append(LETTER)
    if folded[0].isdecimal():  # 25 is not in 1.25
        before.append(r"\d[.,]")
    if folded[-1].isdecimal():
        after.append(r"[.,]\d")
    if "@" in folded[1:-1]:  # ada@example.org is neither in j.ada@example.org nor in ada@example.org.uk
        before.append(rf"{LETTER}[._+\-]")
        after.append(r"\.[a-z]{2}\b")
    starts = "".join(f"(?<!{part}{_HIDDEN}{{0,8}})" for part in before)
    return starts + pattern + "".join(f"(?!{_HIDDEN}*+{part})" for part in after)
