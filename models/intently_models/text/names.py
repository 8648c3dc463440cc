"""A class's name and description, as texts that can be matched like its examples."""

import regex

_SEPARATORS = regex.compile(r"[_/+-]|\.(?=\w)")
_WORD_BREAKS = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|" + _SEPARATORS.pattern)
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_SERIAL = regex.compile(r"[\da-f]{4,}|\p{L}{0,2}\d+")  # a piece of a hash or UUID, or a code such as c7
_PLACEHOLDERS = {"intent", "class", "label", "category", "cat", "topic", "cluster", "group", "faq", "id"}


def descriptors(name: str, description: str | None, *, has_examples: bool = True) -> list[str]:
    """`card_lost` and `CardLost` read as "card lost".

    A name that only numbers its class is left out, unless the class would have no text at all.
    """
    breaks = _SEPARATORS if name.islower() else _WORD_BREAKS  # several times quicker, for a large project
    words = " ".join(breaks.sub(" ", name).lower().split())
    texts = [words] if _says_something(words) else []
    if description:
        return [*texts, description]
    return texts if texts or has_examples else [name]


def _says_something(words: str) -> bool:
    if not any(map(str.isdigit, words)):
        return bool(words)
    rest = (run for word in words.split() if not _SERIAL.fullmatch(word) for run in _LETTERS.findall(word))
    return any(len(run) > 1 and run not in _PLACEHOLDERS for run in rest)
