"""Finding card, account and phone numbers in a text whose digits and separators are ASCII.

Where it is unclear which digits belong together, every valid reading is reported, so that none is left bare.
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import regex

from intently.inbox.phone_numbers import national_numbers
from intently.process.threads import give_way
from intently.text import LETTER


class Found(NamedTuple):
    start: int
    end: int
    kind: str


def _compile(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.VERSION1 | regex.IGNORECASE)


_GAP = r"[\s.,_/\-]{1,8}+"
_PRINTED_CARD = _compile(
    rf"(?<![\d+])(?!0)(?:\d{{13,19}}|\d{{4}}(?:{_GAP}\d{{4}}){{3}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})(?!\d)"
)
_CARD_LENGTHS = (16, 15, 19)
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")

_DATE_OR_TIME = _compile(
    r"(?<!\d[./\-]?)(?:(?:19|20)\d\d([./\-])[01]?\d\1[0-3]?\d|[0-3]?\d([./\-])[0-3]?\d\2(?:19|20)\d\d)"
    r"(?![./\-]?\d)|(?<!\d)[0-2]?\d(?::[0-5]\d(?!\d)|(?=(?:[ap]m|st|nd|rd|th|h)\b))"
)
_ROUND_AMOUNT = _compile(r"[1-9]\d{0,2}(?:[ .]\d{3})+|\d{1,9}")
_CURRENCY = r"(?:\p{Sc}|[元円]|\b(?:eur|euros?|usd|dollars?|gbp|pounds?)\b)"
_WITH_CURRENCY = _compile(rf"(?<={_CURRENCY} ?)|[\d .]{{1,20}}?\d(?: ?{_CURRENCY}(?! ?\d)|,\d\d\b)")
_WITH_CENTS = _compile(r"(?:[1-9]\d{0,2}(?: \d{3})+|\d{1,9})\.\d\d")

_OPENING = r"(?:\((?=\+?\d{1,6}\)\D{0,2}\d))?(?:\+ ?\(?)?"
_RUN = _compile(rf"{_OPENING}\d++(?:[\s()._/\-]{{1,8}}+\d++)*+")
_ACCOUNT = _compile(r"(?<!\d)\d(?:(?:\s{1,3}+|[.\-]| - |(?<=\d{4})/(?=\d{4}))?\d){5,}+")
_GROUP = _compile(r"\d+")
_BLOCK = _compile(rf"{_OPENING}\d++(?:[.\-]\d++)*+")  # groups that no space or slash parts
_AMERICAN = _compile(r"(?:\+?1\D{1,2})?\(?\d{3}\D{1,3}\d{3}\D{1,3}\d{4}")
_AMERICAN_INSIDE = _compile(r"(?<!\d)\d{3}([.\-])\d{3}\1\d{4}(?!\d)")
_SHORT_GROUPS = _compile(r"\d{2,3}(?:\D+\d{2,3})+")
_IN_A_CODE = _compile(rf"(?<={LETTER}-?|#)")
_AFTER_A_WORD = regex.compile(r"(?<=(?<!\d\p{L}{0,20})\p{Ll}{2}-?)")  # as in wechat13812345678
_MOST_BLOCKS = 8  # of one phone number

# The nearest of these words before a number says what it is.
_CUE = _compile(
    rf"(?P<account>(?<!{LETTER})(?:account|acct|a/c|sort code|routing|card|iban|cuenta|tarjeta|compte|carte"
    rf"|conta|cart[ãa]o|conto|carta|kart|hesap|сч[её]т\w?|карт\w)s?(?:number|no|nr)?(?!{LETTER})"
    r"|konto|karte|rekening|[账帐賬帳][号户號戶]|卡[号號]|[银銀]行卡|信用卡|口座|カード|계좌|카드|حساب|بطاق)"
    rf"|(?P<phone>(?<!{LETTER})(?:t[eé]l|phone|telephone|cell|mobile?|fax|whatsapp|call|ring|m[oó]vil|celular"
    rf"|portable|ll[aá]m\w{{1,5}})(?!{LETTER})|t[eé]l[eé](?:f|ph)on|handy|rufnummer|телефон|[电電][话話]|手[机機]"
    r"|携帯|전화|هاتف)"
    rf"|(?P<other>(?<!{LETTER})(?:order|invoice|ticket|tracking|error|about|pedido|factura|commande)"
    r"|bestell|rechnung|订单|注文)"
)
_CUE_REACH = 20  # characters between the word and the number
_BETWEEN_CUE_AND_NUMBER = _compile(rf"[^\d\0]{{0,{_CUE_REACH}}}")


def printed_cards(text: str) -> Iterator[Found]:
    """Those in one piece, or in the groups that stand on a card."""
    for found in _PRINTED_CARD.finditer(text, overlapped=True):
        if _passes_luhn(digits_of(found[0])):
            yield Found(*found.span(), "card")


def dates_and_times(text: str) -> Iterator[Found]:
    return (Found(*found.span(), "date") for found in _DATE_OR_TIME.finditer(text))


def other_numbers(text: str) -> Iterator[Found]:
    """Of readings that overlap, the first names the mask."""
    for run in _RUN.finditer(text):
        if len(run[0]) < 6 or len(digits_of(run[0])) < 6 or _is_amount(run):
            continue
        cue = _cue_before(run)
        yield from _regrouped_cards(run)
        if cue == "account" and (account := _ACCOUNT.match(text, *run.span())):
            yield Found(*account.span(), "account")
        yield from _phones(run, cue)


def digits_of(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def _passes_luhn(digits: str) -> bool:
    """A long text has many thousands of candidates, so the digits are added up as bytes."""
    codes = digits.encode()
    return (sum(codes[::-2]) + sum(codes[-2::-2].translate(_DOUBLED)) - ord("0") * len(codes)) % 10 == 0


def _is_amount(run: regex.Match[str]) -> bool:
    if _ROUND_AMOUNT.fullmatch(run[0]):
        return bool(_WITH_CURRENCY.match(run.string, run.start()))
    return bool(_WITH_CENTS.fullmatch(run[0]))


def _cue_before(run: regex.Match[str]) -> str | None:
    text, start = run.string, run.start()
    cues = list(_CUE.finditer(text[max(0, start - 2 * _CUE_REACH) : start]))
    if cues and _BETWEEN_CUE_AND_NUMBER.fullmatch(cues[-1].string, cues[-1].end()):
        return cues[-1].lastgroup
    return None


def _regrouped_cards(run: regex.Match[str]) -> Iterator[Found]:
    """Those in groups of other sizes, with one kind of separator."""
    text, groups = run.string, list(_GROUP.finditer(run.string, *run.span()))
    digits = "".join(group[0] for group in groups)
    offsets = list(accumulate((len(group[0]) for group in groups), initial=0))
    ending_at = dict(zip(offsets[1:], groups, strict=True))
    whole = (len(digits),) if 13 <= len(digits) <= 19 else ()
    for first, offset in zip(groups, offsets, strict=False):
        if digits[offset] == "0" or text[first.start() - 1 : first.start()] == "+":
            continue
        for length in (*_CARD_LENGTHS, *whole):
            if (last := ending_at.get(offset + length)) and _passes_luhn(digits[offset : offset + length]):
                gaps = {gap.strip() for gap in _GROUP.split(text[first.start() : last.end()])[1:-1]}
                if len(gaps) == 1 and gaps != {"/"}:
                    yield Found(first.start(), last.end(), "card")
                    break


def _phones(run: regex.Match[str], cue: str | None) -> Iterator[Found]:
    text, blocks = run.string, list(_BLOCK.finditer(run.string, *run.span()))
    digits = [digits_of(block[0]) for block in blocks]
    is_in_a_code = cue != "phone" and _IN_A_CODE.match(text, run.start()) and run[0][0] != "+"
    if is_in_a_code and run[0].isdecimal() and not _AFTER_A_WORD.match(text, run.start()):
        return
    has_found = False
    ends_a_code = bool(is_in_a_code) and len(digits[0]) <= 2 and digits[0][0] != "0"  # as in AB12
    for first in range(ends_a_code, len(blocks)):
        give_way()
        if end := _phone_end(blocks[first : first + _MOST_BLOCKS], digits[first : first + _MOST_BLOCKS]):
            has_found = True
            yield Found(blocks[first].start(), end, "phone")
    for found in () if has_found else _AMERICAN_INSIDE.finditer(text, *run.span()):
        yield Found(*found.span(), "phone")
    # A number of another country, or of no real line, is still told by how it is written.
    if not (has_found or is_in_a_code or cue == "other"):
        for part in [run] if _looks_like_a_phone(run[0], cue) else blocks:
            if _looks_like_a_phone(part[0], cue):
                yield Found(*part.span(), "phone")


def _phone_end(blocks: list[regex.Match[str]], digits: list[str]) -> int | None:
    """Of the valid number that starts with the first block."""
    text, start = blocks[0].string, blocks[0].start()
    has_plus, number, end = "+" in blocks[0][0], "", None
    for block, own in zip(blocks, digits, strict=True):
        if len(number := number + own) > 17 or (
            end and not _may_go_on(text[start:end], text[end : block.end()])
        ):
            break
        if len(number) >= 9 - has_plus and _is_phone(text[start : block.end()], number, has_plus):
            end = block.end()
    return end


def _may_go_on(valid: str, following: str) -> bool:
    """Some countries' numbers have no fixed length. One that is in spaced groups may have another."""
    return " " in valid and following[0] == " " and following[1:].isdecimal() and len(following) > 2


def _is_phone(written: str, digits: str, has_plus: bool) -> bool:
    if len(digits) == 9 and digits[0] != "0" and not has_plus and not _SHORT_GROUPS.fullmatch(written):
        return False  # far more often an order's number, or an American postal code
    return bool(_AMERICAN.fullmatch(written) or national_numbers(digits, has_plus=has_plus))


def _looks_like_a_phone(written: str, cue: str | None) -> bool:
    if cue == "phone" or "+" in written:
        fewest = 7
    elif written.isdecimal() or _ROUND_AMOUNT.fullmatch(written) or _WITH_CENTS.fullmatch(written):
        return False
    else:
        fewest = 10 - written.startswith("0")
    return fewest <= len(digits_of(written)) <= 15
