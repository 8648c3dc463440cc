"""Texts that decline a class. The tagger finds a refusal, and the matcher says which classes it opposes."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from intently_models.engine.decision import NAMED, SIGN_OF_REFUSAL, Scores, contested_share
from intently_models.engine.salience import DECLINING, span_of_tokens
from intently_models.engine.scorer import Scorer
from intently_models.runtime import Message
from intently_models.text.tags import DECLINES, RELEVANT

OPPOSED = 0.5  # lower, more complaints are taken for refusals; higher, more refusals are missed
DECLINED_SHARE = 0.8  # of the threshold, which a confidence is scaled to: the text may yet be a complaint
FEWEST_TOKENS = 2  # of the refusal, and of the request beside it
CONTRAST = 0.25  # between how much the two sides decline
OPPOSITES = 0.6  # the cosine from which two classes' examples may be each other's opposites


def with_refusal(scorer: Scorer, message: Message, scores: Scores, other: Scores | None = None) -> Scores:
    """`other` is a second part of the message, which may decline what `scores` does not."""
    tags = scores.part.encoding.tags
    if other is None and tags.declines < SIGN_OF_REFUSAL:
        return _doubting_excess(scorer, scores) if tags.excess >= DECLINING else scores
    if other:
        return _beside_refusal(scorer, scores, _vetoed(scorer, other))
    whole = _vetoed(scorer, scores)
    if halves := _halves(scorer, message, scores):
        asked, refusal = halves
        beside = _beside_refusal(scorer, asked, _vetoed(scorer, refusal))
        if beside.declined and beside.may_win and beside.leading_confidence >= scorer.threshold(beside):
            return beside
    return whole


def _vetoed(scorer: Scorer, scores: Scores) -> Scores:
    """A class whose own examples are refusals, such as "keep my plan", can still win one."""
    opposed, ranking = scores.evidence.classes["opposed"], scores.ranking()
    by_prior = max(ranking, key=scores.evidence.prior.item)
    refusing = [place for place in ranking if _is_class_of_refusals(scores, place)]
    plain = [place for place in ranking if place not in refusing]
    if ranking[0] in refusing:
        rival = max(plain, key=scores.evidence.prior.item, default=None)
        is_named = rival is not None and opposed[rival] >= OPPOSED and scores.evidence.prior[rival] >= NAMED
        return replace(scores, declined=scores.owner(rival)) if rival is not None and is_named else scores
    if opposed[ranking[0]] < OPPOSED:
        return scores
    place = by_prior if by_prior in plain else ranking[0]
    # The matcher's score is low for a class that is opposed, so the prior alone says what the text is about.
    is_named = scorer.score(scores.part, quick=True).confidence[place] >= NAMED
    declined = scores.owner(place) if is_named else None
    if declined and any(scores.evidence.classes["nearest"][one] >= OPPOSITES for one in refusing):
        rest = scorer.score(scores.part, left_out={declined.id})
        if _is_class_of_refusals(rest, rest.leader):
            return replace(rest, declined=declined)
    threshold = scorer.runtime.manifest.threshold or 0.01  # 0 would leave nothing to rank the classes by
    confidence = DECLINED_SHARE * threshold * scores.confidence
    return replace(scores, confidence=confidence, declined=declined, may_win=False)


def _is_class_of_refusals(scores: Scores, place: int) -> bool:
    candidate = scores.candidates[place]
    return fmean(one.tags.declines for one in (candidate.examples or candidate.descriptors)[:3]) >= DECLINING


def _beside_refusal(scorer: Scorer, asked: Scores, refusal: Scores) -> Scores:
    if refusal.may_win:  # it declines nothing, or a class of refusals takes it
        return max(asked, refusal, key=lambda one: one.leading_confidence)
    if refusal.declined is None:
        return asked
    if asked.leading_class.id == refusal.declined.id or asked.leading_confidence < scorer.threshold(asked):
        return refusal
    return replace(asked, declined=refusal.declined)


def _halves(scorer: Scorer, message: Message, scores: Scores) -> tuple[Scores, Scores] | None:
    """The request and the refusal in "not A, just B", in whichever order they stand."""
    tags = scores.part.encoding.token_tags
    if tags is None or len(tags) < 2 * FEWEST_TOKENS:
        return None
    # The tagger is less sure of a refusal that has a request beside it, so each side is read again alone.
    declines = tags[:, DECLINES] * tags[:, RELEVANT]
    before = (declines - declines.mean()).cumsum()[FEWEST_TOKENS - 1 : -FEWEST_TOKENS]
    best = int(np.abs(before).argmax())
    cut = best + FEWEST_TOKENS
    if abs(declines[:cut].mean() - declines[cut:].mean()) < CONTRAST:
        return None
    spans = [span_of_tokens(scorer, scores.part, *tokens) for tokens in ((0, cut), (cut, len(tags)))]
    refusal, asked = scorer.runtime.parts(message.visible, spans if before[best] > 0 else spans[::-1])
    if asked.encoding.tags.declines >= DECLINING or refusal.encoding.tags.declines < DECLINING:
        return None
    # What is asked for in place of a refusal is in scope more often than a query alone, and is said briefly.
    return _vetoed(scorer, scorer.score(asked).with_odds(2)), scorer.score(refusal)


def _doubting_excess(scorer: Scorer, scores: Scores) -> Scores:
    """ "Too cold" reads like "make it colder". Unless an example says it so, the opposite is as likely."""
    places = scores.ranking()[:2]
    first, *others = (scores.candidates[place].texts for place in places)
    if not others or first[0].tags.excess >= DECLINING:
        return scores
    centres = [np.mean([one.vector for one in texts], 0) for texts in (first, *others)]
    if centres[0] @ centres[1] < OPPOSITES * np.prod(np.linalg.norm(centres, axis=1)):
        return scores
    confidence = scores.confidence.copy()
    confidence[places] = min(confidence[places].mean(), contested_share(scorer.runtime, 2))
    return replace(scores, confidence=confidence)
