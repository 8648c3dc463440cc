"""Words for a group of queries, taken from the queries themselves."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Container, Sequence
from itertools import chain, count

import regex

RARITY_SAMPLE = 2000  # texts, which are enough to tell the common words
NAME_WORDS = 3
NAME_CHARACTERS = 40
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’]\p{L}+)?|\p{N}{3}\b")
# Frequency alone cannot tell these from a small pile's topics.
_FUNCTION_WORDS = frozenset(
    regex.findall(
        r"\S+",
        "the and for you your can how what why when where who which with this that have has had "
        "was were are does did would could should will not but from there please want need like know "
        "tell get got about any some been i'm i've it's what's don't can't just into out help "
        "hello thanks they them its our",
    )
)

Rarity = Callable[[str], float]


def word_rarity(texts: Collection[str]) -> Rarity:
    counts = Counter(word for text in texts for word in _terms(text))
    return lambda word: math.log(1 + len(texts) / counts.get(word, 1))


def keywords(texts: Sequence[str], rarity: Rarity) -> list[str]:
    """The words that set these texts apart from the others, the most telling first."""
    counts = Counter(word for text in texts for word in _terms(text))
    return sorted(counts, key=lambda word: (word in _FUNCTION_WORDS, -counts[word] * rarity(word)))


def group_name(texts: Sequence[str], rarity: Rarity, taken: Container[str]) -> str:
    """A few keywords, in the order in which a typical text has them. The texts come most typical first."""
    terms = [_terms(text) for text in texts]
    ranked = keywords(texts, rarity)[:20]
    shared = [word for word in ranked if sum(word in own for own in terms) >= max(2, len(texts) / 4)]
    chosen: list[str] = []
    for word in [one for one in shared if one not in _FUNCTION_WORDS] or ranked[:2]:
        if len(chosen) < NAME_WORDS and not any(
            word[:5].rstrip("s") == one[:5].rstrip("s") for one in chosen
        ):
            chosen.append(word)
    order = max(terms, key=lambda own: len(set(own).intersection(chosen)))
    chosen.sort(key=lambda word: order.index(word) if word in order else len(order))
    name = " ".join(chosen) or " ".join(texts[0].split())[:NAME_CHARACTERS].strip(" .") or "group"
    others = [f"{name} {word}" for word in ranked[:6] if word not in chosen and word not in _FUNCTION_WORDS]
    numbered = (f"{name} {number}" for number in count(2))
    return next(one for one in chain([name], others, numbered) if one not in taken)


def _terms(text: str) -> list[str]:
    return [word for word in dict.fromkeys(_WORD.findall(text[:300].casefold())) if 2 < len(word) <= 30]
