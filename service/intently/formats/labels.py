"""Labels that may not mean what they would do as a class's name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from intently.formats.errors import listed

MAX_WARNINGS = 20
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[\s_-]+(?=\w)")  # after a letter: `1_12` is not `11_2`
_OUT_OF_SCOPE = {"outofscope", "oos", "outofdomain", "noneofthese", "noneoftheabove"}


def spelling(name: str) -> str:
    """The same for `card_lost`, `Card lost.` and `CardLost`, but not for `C` and `C++`."""
    plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".。!?,;: ")
    return _BETWEEN_WORDS.sub("", plain) or name


def reads_as_out_of_scope(label: str) -> bool:
    return spelling(label[:100].strip(" ()[]<>_")) in _OUT_OF_SCOPE


def namesake_warnings(names: Iterable[str]) -> Iterator[str]:
    by_spelling = defaultdict(list)
    for name in names:
        by_spelling[spelling(name)].append(name)
    groups = [alike for alike in by_spelling.values() if len(alike) > 1]
    for alike in groups[:MAX_WARNINGS]:
        yield (
            f"The labels {listed(alike)} differ only in case, width, spacing or punctuation, and are kept as "
            "separate classes. If they are one, spell them alike."
        )
    if len(groups) > MAX_WARNINGS:
        yield f"So do {len(groups) - MAX_WARNINGS:,} more sets of labels."
