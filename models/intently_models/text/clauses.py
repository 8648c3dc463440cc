"""The stretches of a sentence that may each ask for something, as its tokens' tags show them."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from intently_models.arrays import Floats
from intently_models.tags import ARGUMENT, NEGATED, RELEVANT, STARTS
from intently_models.text.segments import Kind, Span

FEWEST_TOKENS = 2  # of a clause, and of a gap in one
MOST_CUTS = 2  # of one sentence
FAINTEST_SIGN = 0.15  # a tag that is less probable proposes nothing. The head decides what comes of the rest
JOINT = 0.95  # the least relevant token of a clause, at its end and below this, joins it to the next
_PUNCTUATION = " \n,;:-/&+"


class Clause(NamedTuple):
    text: str  # without the padding and the arguments inside its span
    span: Span
    kind: Kind
    tags: Floats  # the means of its tokens', in their context; of STARTS, its first token's

    @property
    def relevance(self) -> float:
        return self.tags.item(RELEVANT) * (1 - self.tags.item(ARGUMENT))


def clauses_of(text: str, spans: Sequence[Span], tags: Floats, kind: Kind) -> Iterator[Clause]:
    """`spans` and `tags` have a row for each token of one sentence."""
    starts = _starts(tags[:, STARTS])
    cuts = [0, *starts, len(tags)]
    cuts += [first + cut for first, stop in pairwise(cuts) for cut in _turn_of_negation(tags[first:stop])]
    for first, stop in pairwise(sorted(cuts)):
        own = tags[first:stop]
        if (
            stop in starts
            and len(own) > FEWEST_TOKENS
            and own[-1, RELEVANT] < min(JOINT, *own[:-1, RELEVANT])
        ):
            own = own[:-1]
        runs = [(first + start, first + end) for start, end in _requesting(own)]
        pieces = [_whole_words(text, spans[start][0], spans[end - 1][1]) for start, end in runs]
        means = np.concatenate([tags[start:end] for start, end in runs]).mean(0)
        means[STARTS] = tags[max(0, first - 1) : runs[0][0] + 2, STARTS].max()
        joined = " ".join(text[start:end] for start, end in pieces)
        yield Clause(joined, (pieces[0][0], pieces[-1][1]), kind, means)


def is_uniform(tags: Floats) -> bool:
    """Whether a sentence is one clause, and all of it. Most queries are."""
    columns = tags.T.tolist()
    return all(
        max(columns[tag]) - min(columns[tag]) < FAINTEST_SIGN for tag in (RELEVANT, NEGATED, STARTS, ARGUMENT)
    )


def _starts(chances: Floats) -> list[int]:
    cuts: list[int] = []
    for place in np.argsort(-chances, kind="stable")[: 3 * MOST_CUTS].tolist():
        is_apart = all(abs(place - other) >= FEWEST_TOKENS for other in (0, len(chances), *cuts))
        if chances[place] >= FAINTEST_SIGN and is_apart and len(cuts) < MOST_CUTS:
            cuts.append(place)
    return sorted(cuts)


def _turn_of_negation(tags: Floats) -> list[int]:
    """Where "not A" ends and "just B" begins, in whichever order they stand."""
    negated = tags[:, NEGATED] * tags[:, RELEVANT]
    if len(tags) < 2 * FEWEST_TOKENS:
        return []
    excess = (negated - negated.mean()).cumsum()[FEWEST_TOKENS - 1 : -FEWEST_TOKENS]
    cut = int(np.abs(excess).argmax()) + FEWEST_TOKENS
    return [cut] if abs(negated[:cut].mean() - negated[cut:].mean()) >= 2 * FAINTEST_SIGN else []


def _requesting(tags: Floats) -> list[Span]:
    """The runs of tokens that are relevant, and no argument. If there are none, all the tokens."""
    weights = tags[:, RELEVANT] * (1 - tags[:, ARGUMENT])
    runs: list[Span] = []
    start = 0
    for is_kept, tokens in groupby((weights >= 0.5).tolist()):
        end = start + len(list(tokens))
        if is_kept:
            runs.append((runs.pop()[0] if runs and start - runs[-1][1] <= FEWEST_TOKENS else start, end))
        start = end
    return [(start, end) for start, end in runs if end - start >= FEWEST_TOKENS] or [(0, len(tags))]


def _whole_words(text: str, start: int, end: int) -> Span:
    while start > 0 and _is_in_word(text[start - 1]) and _is_in_word(text[start]):
        start -= 1
    while end < len(text) and _is_in_word(text[end - 1]) and _is_in_word(text[end]):
        end += 1
    end += text[end : end + 1] in (".", "?", "!")
    content = text[start:end].lstrip(_PUNCTUATION + ".!?")
    trimmed = content.rstrip(_PUNCTUATION)
    return (end - len(content), end - len(content) + len(trimmed)) if trimmed else (start, end)


def _is_in_word(character: str) -> bool:
    """Scripts without spaces, which come later in Unicode, may be cut anywhere."""
    return character < "\u0e00" and (character.isalnum() or character == "'")
