"""Several requests in one text. The tagger proposes cuts, which stay if their parts' classes differ."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise

import numpy as np

from intently_models.engine.answer import Requested
from intently_models.engine.decision import Scores, holders_of
from intently_models.engine.refusals import with_refusal
from intently_models.engine.salience import own_or_forwarded, span_of_tokens
from intently_models.engine.scorer import Scorer
from intently_models.runtime import Message, Part
from intently_models.runtime.message import RELEVANT_ENOUGH, SHORT_TEXT
from intently_models.text.passages import Span, sentences
from intently_models.text.tags import RELEVANT, STARTS

MOST_CUTS = 3  # that are tried in one stretch
MOST_STRETCHES = 20
FEW_PARTS = 3
COURTESY_CHARACTERS = 16
FAINTEST_CUT = 0.02
SENTENCE_CUT = 0.08  # the least probability of a cut between sentences
CUT_WEIGHT = 0.25  # of a cut's log odds, against the log of the parts' confidence
CUT_BIAS = 0.8
COMPANION_ODDS = 30.0  # a request beside one that is in scope is much more often in scope itself
# "Also," or "And then" after a full stop, which belongs to the request that follows.
_NEXT_OPENING = re.compile(r"(?<=\w\w[.?!])(\s+\w+){1,3}[,:]?$")
_LINK = re.compile(r"[,;]?(\s{1,3}(and|also|but|plus|then),?){1,2}$", re.IGNORECASE)


def requests_in(scorer: Scorer, message: Message, main: Scores) -> list[Requested]:
    """`main` is what the answer was decided by."""
    found = [main]
    if (
        scorer.runtime.manifest.tagger
        and not holders_of(scorer.runtime, message.text, main.candidates)
        and not (message.is_long and main.part.encoding is message.whole)
    ):
        parts = [
            one for stretch in stretches_of(scorer, message) for one in _best_split(scorer, message, stretch)
        ]
        found = _confident(scorer, parts, main)
    listed: dict[int, Requested] = {}
    for one in sorted(found, key=lambda one: -one.leading_confidence):
        owner, confidence = one.leading_class, one.leading_confidence
        if (
            one.may_win
            and confidence >= scorer.threshold(one)
            and not (main.declined and main.declined.id == owner.id)
        ):
            scaled, span = (
                main.shortlist.scaling.apply(confidence),
                _without_link(message, one.part.span),
            )
            request = Requested(label=owner.name, confidence=scaled, metadata=owner.metadata, span=span)
            listed.setdefault(owner.id, request)
    return sorted(listed.values(), key=lambda one: one.span)


def _without_link(message: Message, span: Span) -> Span:
    """A cut may fall just after the conjunction that joins two requests."""
    link = _LINK.search(message.visible, *span) if span[1] < len(message.text) else None
    return (span[0], link.start()) if link and link.start() > span[0] else span


def _confident(scorer: Scorer, parts: list[Scores], main: Scores) -> list[Scores]:
    if len(parts) < 2:
        return [main]
    # Beyond a few parts, each is one more chance of a false match.
    odds = COMPANION_ODDS if len(parts) <= FEW_PARTS else FEW_PARTS / len(parts)
    if not any(
        one.may_win and one.with_odds(min(odds, 2)).leading_confidence >= scorer.threshold(one)
        for one in parts
    ):
        return [main]
    return [one.with_odds(odds) for one in parts]


def stretches_of(scorer: Scorer, message: Message) -> list[Part]:
    """Runs of sentences that ask for something."""
    if not message.passages:
        return [Part((0, len(message.text)), message.whole)]
    spans: list[Span] = []
    joins = False
    for part in own_or_forwarded(scorer, message):
        asks = part.encoding.tags.relevant >= RELEVANT_ENOUGH
        if asks and joins and part.span[1] - spans[-1][0] <= SHORT_TEXT:
            spans[-1] = spans[-1][0], part.span[1]
        elif asks:
            spans.append(part.span)
        joins = asks
    spans = [span for span in spans if not _may_be_courtesy(message.visible, span)] or spans
    stretches = scorer.runtime.parts(message.visible, spans)
    if len(stretches) > MOST_STRETCHES:
        stretches.sort(key=lambda part: -scorer.score(part, quick=True).leading_confidence)
    return stretches[:MOST_STRETCHES]


def _may_be_courtesy(text: str, span: Span) -> bool:
    """A short line that ends in a comma, or stands below one, as "Accounts" does below "Regards,"."""
    start, end = span
    around = text[max(0, start - 20) : start] + "\0" + text[end - 1 : end + 3]
    return end - start <= COURTESY_CHARACTERS and bool(re.search(r",\s*\n\s*\0|\0,\s*\n", around))


def _best_split(scorer: Scorer, message: Message, stretch: Part) -> list[Scores]:
    tags = stretch.encoding.token_tags
    assert tags is not None
    cuts = _cuts(scorer, stretch)

    @cache
    def scored(first: int, stop: int) -> Scores:
        if (first, stop) == (0, len(tags)):
            return with_refusal(scorer, message, scorer.score(stretch))
        asking = np.flatnonzero(tags[first:stop, RELEVANT] >= RELEVANT_ENOUGH)
        asking_stop = first + int(asking[-1]) + 1 if len(asking) else stop
        start, end = span_of_tokens(scorer, stretch, first, asking_stop)
        if stop < len(tags) and (opening := _NEXT_OPENING.search(message.visible, start, end)):
            end = opening.start()
        [part] = scorer.runtime.parts(message.visible, [(start, end)])
        return with_refusal(scorer, message, scorer.score(part))

    def merit(chosen: Sequence[int]) -> float:
        parts = [scored(*tokens) for tokens in pairwise([0, *chosen, len(tags)])]
        if any(one.leading_class.id == other.leading_class.id for one, other in pairwise(parts)):
            return -math.inf
        fits = [
            (one.leading_confidence if one.may_win else 0.5) * one.part.encoding.tags.relevant
            for one in parts
        ]
        odds = [math.log(cuts[cut] / (1.001 - cuts[cut])) for cut in chosen]
        return sum(math.log(fit + 0.05) for fit in fits) + sum(CUT_WEIGHT * one + CUT_BIAS for one in odds)

    best = max(_subsets(sorted(cuts)), key=merit)
    return [scored(*tokens) for tokens in pairwise([0, *best, len(tags)])]


def _cuts(scorer: Scorer, stretch: Part) -> dict[int, float]:
    """The tokens that may start a request, each with the probability that it or a neighbour does."""
    tags, text = stretch.encoding.token_tags, stretch.encoding.text
    if tags is None or len(tags) < 2:
        return {}
    chances = tags[:, STARTS].copy()
    lines = (line.span() for line in re.finditer(".+", text))
    starts = [stretch.span[0] + start for line in lines for start, _ in sentences(text, line)][1:]
    if starts:
        tokens = np.searchsorted([start for start, _ in scorer.runtime.token_spans(stretch)], starts)
        tokens = tokens[tokens < len(chances)]
        chances[tokens] = chances[tokens].clip(SENTENCE_CUT)
    chances[0] = 0
    cuts: dict[int, float] = {}
    while len(cuts) < MOST_CUTS and chances[best := int(chances.argmax())] >= FAINTEST_CUT:
        near = slice(max(0, best - 1), best + 2)
        cuts[best] = min(1.0, float(chances[near].sum()))
        chances[near] = 0
    return cuts


def _subsets(cuts: Sequence[int]) -> Iterator[Sequence[int]]:
    for size in range(len(cuts) + 1):
        yield from combinations(cuts, size)
