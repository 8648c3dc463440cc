"""Masking card and account numbers, e-mail addresses and phone numbers."""

import regex
from stdnum import iban, luhn

_EMAIL = regex.compile(r"(?<![\w.+%'-])[\w.+%'-]{1,64}+@[\w-]{1,63}+(?:\.[\w-]{1,63}+){1,8}")
_IBAN = regex.compile(r"\b[a-z]{2}\d\d(?:[ \xa0-]?[a-z\d]){11,30}", regex.IGNORECASE)
_GAP = r"[\p{Zs}\p{Pd}.]"
_DIGITS = regex.compile(rf"(?<!\d)\d(?:{_GAP}?\d){{7,}}+")
_GROUP = regex.compile(r"\d+")
_DATE_OR_AMOUNT = regex.compile(
    r"\d{4}-\d\d?-\d\d?( \d\d?)?|\d\d?([-.])\d\d?\2\d{4}( \d\d?)?"
    r"|[1-9]\d{0,2}([ .]\d{3}){1,2}(\.\d\d)?|\d{1,7}\.\d\d"
)
_ACCOUNT = regex.compile(
    r"(?<=\b(?:account|acct|a/c|sort code|routing|konto|cuenta|compte|card)\b\D{0,20})"
    r"\d(?:[ -]?\d){5,}+(?![.,]\d)",
    regex.IGNORECASE,
)
_PHONE_LIKE = regex.compile(rf"(?<![\w$€£#.,/-])(?:\+|\(\+?)?\d(?:(?:\)?(?:{_GAP}|/)?\(?)\d){{6,16}}+(?!\w)")
_SEVEN_DIGITS = regex.compile(r"\d(?:\D{0,2}\d){6}")
# A number without its country's prefix is tried as one of these countries'.
REGIONS = ("US", "GB", "DE", "FR", "ES", "IN", "BR", "AU", "CN", "JP")


def redact(text: str) -> str:
    if "@" in text:
        text = _EMAIL.sub("[email]", text)
    text = _IBAN.sub(_without_iban, text)
    text = _DIGITS.sub(_without_cards, text)
    text = _ACCOUNT.sub("[account]", text)
    if _SEVEN_DIGITS.search(text):
        text = _PHONE_LIKE.sub(_without_phone, text)
    return text


def _without_iban(found: regex.Match[str]) -> str:
    """The pattern runs on into the words after it, so the longest valid start is masked."""
    text = found[0]
    end = next(
        (end for end in range(len(text), 14, -1) if text[end - 1].isalnum() and iban.is_valid(text[:end])), 0
    )
    return f"[account]{text[end:]}" if end else text


def _without_cards(found: regex.Match[str]) -> str:
    """A card's number may have an expiry date, or another card's, next to it."""
    text, groups = found[0], list(_GROUP.finditer(found[0]))
    parts, done, first = [], 0, 0
    while first < len(groups):
        digits, last = "", None
        for place, group in enumerate(groups[first : first + 19], first):
            digits += "".join(str(int(digit)) for digit in group[0][:20])
            if 13 <= len(digits) <= 19 and luhn.is_valid(digits):
                last = place
            if len(digits) > 19 or (last is not None and len(digits) >= 16):
                break
        if last is not None:
            parts += [text[done : groups[first].start()], "[card]"]
            done, first = groups[last].end(), last
        first += 1
    return "".join(parts) + text[done:]


def _without_phone(found: regex.Match[str]) -> str:
    import phonenumbers  # slow to import, and most queries have no long number

    text = found[0]
    if _DATE_OR_AMOUNT.fullmatch(text):
        return text
    is_international = "+" in text
    # A bare run of a few digits is far more often an order's number.
    if not is_international and sum(map(str.isdigit, text)) < 10 - text.startswith("0"):
        return text
    for region in (None,) if is_international else REGIONS:
        try:
            number = phonenumbers.parse(text, region)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number(number) or (
            not text.isdigit() and phonenumbers.is_possible_number(number)
        ):
            return "[phone]"
    return text
