"""Which part of a message decides. The tagger says what asks for something, and the project what it knows."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from intently_models.engine.decision import Scores
from intently_models.engine.scorer import Scorer
from intently_models.runtime import Message, Part
from intently_models.runtime.message import RELEVANT_ENOUGH, SHORT_TEXT
from intently_models.text.passages import Span
from intently_models.text.tags import RELEVANT

TRIED_PASSAGES = 3
CLOSENESS_WEIGHT = 8.0  # of the cosine with the nearest class, against the log of the relevance
WIDEST_GAP = 2.2  # of those two together: a passage further behind the best is not worth scoring
PADDING_TOKEN = 0.2  # a token less relevant than this may be trimmed off a passage's end
FEWEST_TRIMMED = 3
JOINED_BONUS = 1.25  # sentences that both ask are usually one request
SHORT_WHOLE = 25  # words. A text of no more is read whole, unless a part of it is clearly better
FREE_PASSAGES = 2.5  # each further one that asks for something is one more chance of a false match
DECLINING = 0.5


def choose_parts(scorer: Scorer, message: Message, whole: Scores) -> tuple[Scores, Scores | None]:
    """The scores of the part that decides and, if another part may decline something, those of that."""
    passages = own_or_forwarded(scorer, message)
    is_short = (
        not message.is_long and len(message.text.split()) <= SHORT_WHOLE and message.visible == message.text
    )
    relevance = max((one.encoding.tags.relevant for one in passages), default=0)
    if relevance < PADDING_TOKEN:
        # A class of greetings or thanks wins a text that holds nothing else.
        if is_short or _is_courtesy(whole):
            return whole, None
        if not passages:
            return whole.with_odds(PADDING_TOKEN), None
    tried = [scorer.score(part, quick=True) for part in _rival_parts(scorer, message, passages)]
    asking = [one for one in tried if one.part.encoding.tags.declines < DECLINING] or tried
    best = max(asking, key=lambda one: _merit(one, passages))
    if (
        is_short
        and whole.leading_class is best.leading_class
        and whole.leading_confidence >= best.leading_confidence
    ):
        return whole, None
    declining = [one for one in tried if one not in asking and not _overlap(one.part.span, best.part.span)]
    other = max(declining, key=lambda one: _merit(one, passages), default=None)
    chances = sum(one.encoding.tags.relevant for one in passages if not _overlap(one.span, best.part.span))
    odds = (
        min(1, FREE_PASSAGES / (1 + chances)) * min(1, _relevance(best.part, passages) / RELEVANT_ENOUGH) ** 2
    )
    return scorer.score(best.part).with_odds(odds), other and scorer.score(other.part)


def own_or_forwarded(scorer: Scorer, message: Message) -> Sequence[Part]:
    """What was forwarded counts only if the sender's own words ask for nothing that the project knows."""
    own = [one for one in message.passages if not one.forwarded]
    if len(own) == len(message.passages):
        return own
    asking = [one for one in own if one.encoding.tags.relevant >= RELEVANT_ENOUGH]
    for part in _most_promising(scorer, asking):
        if (scores := scorer.score(part, quick=True)).leading_confidence >= scorer.threshold(scores):
            return own
    return [one for one in message.passages if one.forwarded]


def _most_promising(scorer: Scorer, passages: Sequence[Part]) -> list[Part]:
    def promise(part: Part) -> float:
        hits = scorer.index.centres.search(part.encoding.vector, 1)
        return math.log(part.encoding.tags.relevant + 0.01) + CLOSENESS_WEIGHT * (hits[0][1] if hits else 0)

    distinct = {part.encoding: part for part in reversed(passages)}
    with scorer.index.lock.gen_rlock():
        promises = {part: promise(part) for part in distinct.values()}
    best = sorted(promises, key=promises.__getitem__, reverse=True)[:TRIED_PASSAGES]
    return [part for part in best if promises[part] >= promises[best[0]] - WIDEST_GAP]


def _rival_parts(scorer: Scorer, message: Message, passages: Sequence[Part]) -> list[Part]:
    """The most promising passages, each also without its padding, and with the requests beside it."""
    first, *others = _most_promising(scorer, passages)
    chosen = [first, *(one for one in others if one.encoding.tags.relevant >= PADDING_TOKEN)]
    spans = [trimmed(scorer, part) for part in chosen]
    asking = [part for part in chosen if part.encoding.tags.relevant >= RELEVANT_ENOUGH]
    spans += [_with_neighbours(passages, passages.index(part)) for part in asking]
    new = sorted(set(spans) - {part.span for part in chosen})
    return chosen + scorer.runtime.parts(message.visible, new)


def trimmed(scorer: Scorer, part: Part) -> Span:
    tags = part.encoding.token_tags
    assert tags is not None
    kept = np.flatnonzero(tags[:, RELEVANT] >= PADDING_TOKEN)
    if not len(kept) or len(tags) - (kept[-1] + 1 - kept[0]) < FEWEST_TRIMMED:
        return part.span
    return span_of_tokens(scorer, part, int(kept[0]), int(kept[-1]) + 1)


def span_of_tokens(scorer: Scorer, part: Part, first: int, stop: int) -> Span:
    """Widened to whole words, and without the punctuation that ends what came before."""
    spans, text, offset = scorer.runtime.token_spans(part), part.encoding.text, part.span[0]
    start, end = spans[first][0] - offset, spans[stop - 1][1] - offset
    while start > 0 and _is_in_word(text[start - 1]) and _is_in_word(text[start]):
        start -= 1
    while end < len(text) and _is_in_word(text[end - 1]) and _is_in_word(text[end]):
        end += 1
    content = text[start:end].lstrip(" \n.,;:!?-/&+")
    return (offset + end - len(content), offset + end) if content else (offset + start, offset + end)


def _is_in_word(character: str) -> bool:
    """Scripts without spaces, which come later in Unicode, may be cut anywhere."""
    return character < "\u0e00" and (character.isalnum() or character == "'")


def _with_neighbours(passages: Sequence[Part], place: int) -> Span:
    def joins(other: int, start: int, end: int) -> bool:
        return passages[other].encoding.tags.relevant >= RELEVANT_ENOUGH and end - start <= SHORT_TEXT

    first = last = place
    while first > 0 and joins(first - 1, passages[first - 1].span[0], passages[last].span[1]):
        first -= 1
    while last + 1 < len(passages) and joins(last + 1, passages[first].span[0], passages[last + 1].span[1]):
        last += 1
    return passages[first].span[0], passages[last].span[1]


def _merit(scores: Scores, passages: Sequence[Part]) -> float:
    is_joined = sum(_overlap(one.span, scores.part.span) for one in passages) > 1
    return (
        math.sqrt(_relevance(scores.part, passages))
        * scores.leading_confidence
        * (JOINED_BONUS if is_joined else 1)
    )


def _relevance(part: Part, passages: Sequence[Part]) -> float:
    """By its sentences too: cut out of small talk, a few words can sound like a request."""
    covered = fmean(one.encoding.tags.relevant for one in passages if _overlap(one.span, part.span))
    return min(covered, part.encoding.tags.relevant)


def _is_courtesy(scores: Scores) -> bool:
    return fmean(one.tags.relevant for one in scores.candidates[scores.leader].texts) < RELEVANT_ENOUGH


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]
