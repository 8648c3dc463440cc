"""Whether digits are a phone number, by libphonenumber's patterns.

Its parser takes a millisecond to try every country, which a long text of digits would turn into a minute.
"""

import re
from functools import cache

# A number without its country's code is tried as one of these countries': US, GB, DE, FR, ES, IN, BR, AU, CN
# and JP. Each has what is written before the national number.
TRUNK_PREFIXES = {1: "1?", 44: "0", 49: "0", 33: "0", 34: "", 91: "0?", 55: "0?", 61: "0", 86: "0?", 81: "0"}
_KINDS = (
    "fixed_line",
    "mobile",
    "toll_free",
    "shared_cost",
    "premium_rate",
    "personal_number",
    "voip",
    "uan",
)


def national_numbers(digits: str, *, has_plus: bool) -> set[str]:
    """Each valid way to read these ASCII digits, without country code and trunk prefix."""
    if has_plus or digits.startswith("00"):
        digits = digits.lstrip("0")
        patterns = [_pattern(code, f"{code}0?") for size in (1, 2, 3) if (code := digits[:size])]
    else:
        patterns = _local_patterns()
    return {found[1] for pattern in patterns if pattern and (found := pattern.fullmatch(digits))}


@cache
def _local_patterns() -> list[re.Pattern[str] | None]:
    return [_pattern(str(code), f"(?:{code}|{trunk})") for code, trunk in TRUNK_PREFIXES.items()]


@cache
def _pattern(country_code: str, prefix: str) -> re.Pattern[str] | None:
    import phonenumbers  # slow to import, and most queries have no long number

    regions = phonenumbers.COUNTRY_CODE_TO_REGION_CODE.get(int(country_code), ())
    plans = filter(None, map(phonenumbers.PhoneMetadata.metadata_for_region, regions))
    kinds = (getattr(plan, kind) for plan in plans for kind in _KINDS)
    valid = "|".join(filter(None, (kind and kind.national_number_pattern for kind in kinds)))
    return re.compile(f"{prefix}({valid})") if valid else None
