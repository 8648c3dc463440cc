"""Masking card and account numbers, e-mail addresses and phone numbers."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import regex
from stdnum import numdb
from stdnum.iso7064 import mod_97_10

from intently.inbox.numbers import Found, dates_and_times, digits_of, other_numbers, printed_cards
from intently.inbox.phone_numbers import national_numbers
from intently.text import INVISIBLE, LETTER, UNSPACED, replaced

_INVISIBLE = regex.compile(INVISIBLE)
_HAS_ASCII_FORM = regex.compile(r"[[\d\p{Pd}\p{Zs}−！-～]--\p{ASCII}]|(?<=\d)[ーｰ]", regex.VERSION1)

# An address keeps to one kind of script, since in Chinese or Japanese no space parts it from the sentence.
_NAME = rf"[{LETTER}_][{LETTER}_+%'\-]*(?:\.[{LETTER}_+%'\-]+)*"
_EMAIL = regex.compile(
    rf"@(?<=(?P<name>{_NAME}\.?|[{UNSPACED}\p{{Hangul}}]{{1,64}})@)"
    rf"(?:(?:[{LETTER}_\-]{{1,63}}+\.){{1,8}}{LETTER}{{1,63}}+|[\w\-]{{1,63}}+(?:\.[\w\-]{{1,63}}+){{1,8}})",
    regex.VERSION1,
)
_IBAN_START = regex.compile(r"([A-Za-z]{2})\s?\d\d")
_IBAN_GAP = r"[\s.\-]{0,8}+"
_IBAN_CHARACTERS = {"n": "[0-9]", "a": "[A-Za-z]", "c": "[A-Za-z0-9]"}


class Masked(NamedTuple):
    text: str
    values: list[set[str]]  # for each value that was masked, the forms by which an erasure looks for it


def mask(text: str) -> Masked:
    places: Sequence[int] = range(len(text))  # in the text, of each character of `plain`
    plain = text
    if not text.isascii():
        hidden = {found.start() for found in _INVISIBLE.finditer(text)}
        places = [place for place in places if place not in hidden]
        plain = _HAS_ASCII_FORM.sub(_ascii_form, _INVISIBLE.sub("", text))
    found, rest = [], plain
    for find in (_emails, _ibans, printed_cards, dates_and_times, other_numbers):
        own = list(find(rest))
        found += [value for value in own if value.kind != "date"]
        rest = replaced(rest, ((start, end, "\0" * (end - start)) for start, end, _ in _merged(own)))
    masks = ((places[start], places[end - 1] + 1, f"[{kind}]") for start, end, kind in _merged(found))
    return Masked(replaced(text, masks), [forms_of(plain[start:end]) for start, end, _ in found])


def forms_of(value: str) -> set[str]:
    """Two spellings of one address or number have a form in common."""
    if "@" in value:
        return {value.casefold()}
    if any(map(str.isalpha, value)):
        return {"".join(filter(str.isalnum, value.casefold()))}
    digits = digits_of(value)
    return {digits.lstrip("0") or digits} | national_numbers(digits, has_plus="+" in value)


def _ascii_form(found: regex.Match[str]) -> str:
    character = found[0]
    if character.isspace():
        return " "
    if "！" <= character <= "～":
        return unicodedata.normalize("NFKC", character)
    return str(unicodedata.decimal(character, "-"))


def _emails(text: str) -> Iterator[Found]:
    return (Found(found.start("name"), found.end(), "email") for found in _EMAIL.finditer(text))


def _ibans(text: str) -> Iterator[Found]:
    for start in _IBAN_START.finditer(text):
        pattern = _iban_pattern(start[1].upper())
        rest = pattern and pattern.match(text, start.end())
        if rest and mod_97_10.is_valid("".join(filter(str.isalnum, rest[0] + start[0]))):
            yield Found(start.start(), rest.end(), "account")


@cache
def _iban_pattern(country: str) -> regex.Pattern[str] | None:
    """Of what follows the check digits. The registry writes it as `4!a10!n`: four letters, ten digits."""
    fields = regex.findall(r"(\d+)!([nac])", numdb.get("iban").info(country)[0][1].get("bban", ""))
    pattern = "".join(f"(?:{_IBAN_GAP}{_IBAN_CHARACTERS[kind]}){{{size}}}" for size, kind in fields)
    return regex.compile(pattern) if pattern else None


def _merged(found: Sequence[Found]) -> list[Found]:
    """In order, with those that overlap as one."""
    merged: list[Found] = []
    for value in sorted(found, key=lambda value: value.start):
        if merged and value.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(value.end, merged[-1].end))
        else:
            merged.append(value)
    return merged
