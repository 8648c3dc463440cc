"""What a class's patterns may be, alone and together."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated

import re2
from pydantic import AfterValidator, BeforeValidator, Field

from intently.errors import Invalid
from intently.text import check_storable
from intently_models.engine.patterns import pattern_options

MAX_PATTERN_LENGTH = 1000
MAX_CLASS_PATTERNS = 1000
MAX_PROJECT_PATTERNS = 10_000
# In RE2's instructions: about one for each character, once repetitions are written out.
MAX_PATTERN_SIZE = 20_000
MAX_PROJECT_SIZE = 500_000
_COMPILER_BYTES = 2**20  # so that RE2 gives up early on what is far too large


@lru_cache(MAX_PROJECT_PATTERNS)
def _program_size(pattern: str) -> int:
    """Raises ValueError for a pattern that cannot be used."""
    options = pattern_options()
    options.max_mem = _COMPILER_BYTES
    try:
        compiled = re2.compile(pattern, options)
    except re2.error as error:
        raise ValueError(f"RE2 cannot read it ({error.args[0].decode(errors='replace')})") from None
    if compiled.programsize > MAX_PATTERN_SIZE:
        raise ValueError("it is too large with its repetitions written out; lower their counts")
    if compiled.search(""):
        raise ValueError("it matches the empty text; make it require at least one character")
    return int(compiled.programsize)


def _clean_pattern(pattern: str) -> str:
    return unicodedata.normalize("NFC", check_storable(pattern))  # as queries are


# Compiling is left to `check_patterns`, which stops at the limits of a whole project.
Pattern = Annotated[str, Field(max_length=MAX_PATTERN_LENGTH), AfterValidator(_clean_pattern)]
_PatternList = Annotated[list[Pattern], Field(max_length=MAX_CLASS_PATTERNS, fail_fast=True)]
Patterns = Annotated[
    _PatternList,
    BeforeValidator(lambda value: [] if value is None else value, json_schema_input_type=_PatternList | None),
]


def check_pattern(pattern: str, field: str, subject: str = "") -> int:
    """Returns its size. `subject` and `field` name its place in the error."""
    try:
        return _program_size(pattern)
    except ValueError as error:
        raise Invalid(f"{subject}{field}: {error}.", cause="bad_pattern", field=field) from None


def check_patterns(by_class: Mapping[str, Sequence[str]]) -> None:
    """Each must compile. All of them are searched by one automaton, which must fit its memory."""
    if (count := sum(map(len, by_class.values()))) > MAX_PROJECT_PATTERNS:
        raise Invalid(
            f"The project would have {count:,} patterns, and the limit is {MAX_PROJECT_PATTERNS:,}. "
            "Remove some.",
            code="too_many_patterns",
            limit=MAX_PROJECT_PATTERNS,
        )
    size = 0
    for name, patterns in by_class.items():
        for place, pattern in enumerate(patterns):
            size += check_pattern(pattern, f"patterns[{place}]", f"The class {name!r}, ")
            if size > MAX_PROJECT_SIZE:
                raise Invalid(
                    f"The project's patterns would compile to more than {MAX_PROJECT_SIZE:,} instructions. "
                    "Remove some, or lower their counts of repetitions.",
                    code="too_many_patterns",
                    limit=MAX_PROJECT_SIZE,
                )
