"""Projects whose labels overlap: each label is a yes or a no, learnt from the nearest stored texts."""

from dataclasses import replace

import numpy as np

from intently_models.artifact.manifest import PriorSpec
from intently_models.engine.answer import Requested
from intently_models.engine.decision import VERBATIM_CONFIDENCE, Scores, threshold_of
from intently_models.engine.project import StoredClass
from intently_models.engine.refusals import with_refusal
from intently_models.engine.salience import choose_parts
from intently_models.engine.scorer import Scorer
from intently_models.engine.segmentation import stretches_of
from intently_models.engine.shortlist import nearest_texts
from intently_models.runtime import Encoding, Message, Part
from intently_models.runtime.encoding import stack_features
from intently_models.scoring import prior

NEIGHBOURS = 128
SEARCHED_CLASSES = 64
KERNEL = PriorSpec(sharpness=1, ridge=0.05, spelling_weight=0.35)
EVEN_SCORE, SLOPE = 0.38, 10.0  # of the logistic curve from a label's score to its probability
UNRELATED, RELATED = 0.25, 0.45  # similarities to the nearest text, between which a label becomes possible


def score_overlapping(scorer: Scorer, message: Message) -> Scores:
    """Each confidence is a label's own probability, so they do not add up to 1."""
    scores = scorer.score(Part((0, len(message.text)), message.whole), quick=message.is_long)
    if message.passages and message.text not in scorer.index.holders:
        scores, _ = choose_parts(scorer, message, scores)
    judged = with_refusal(scorer, message, scores)
    if not judged.may_win and message.text not in scorer.index.holders and not _like_refusals(judged):
        return judged
    chances = {owner.id: chance for owner, chance in _probabilities(scorer, scores.part.encoding)}
    declined = judged.declined if judged.may_win else None
    if declined:
        chances.pop(declined.id, None)
    # The likeliest labels need not be those whose centres are nearest.
    if unlisted := [key for key in list(chances)[: scorer.shortlist_size] if chances[key] > 0.05]:
        with scorer.index.lock.gen_rlock():
            others = scorer.index.classes.keys() - unlisted if len(unlisted) > 2 else set()
        scores = scorer.score(scores.part, quick=True, left_out=others)
    confidence = np.array(
        [chances.get(one.owner.id, 0.0) if one.owner else 0.0 for one in scores.shortlist.entries]
    )
    return replace(scores, confidence=confidence, declined=declined)


def overlapping_labels(scorer: Scorer, message: Message, main: Scores) -> list[Requested]:
    if not main.may_win:
        return []
    parts, project = [main.part], main.shortlist.project
    if message.is_long and message.text not in scorer.index.holders:
        parts += stretches_of(scorer, message)
    listed: dict[str, Requested] = {}
    for part in parts:
        for owner, unscaled in _probabilities(scorer, part.encoding):
            chance = project.scaling.apply(unscaled)
            threshold, _ = threshold_of(owner, scorer.index.model, project, scorer.options)
            if chance >= threshold and not (main.declined and main.declined.id == owner.id):
                request = Requested(
                    label=owner.name, confidence=chance, metadata=owner.metadata, span=part.span
                )
                listed.setdefault(owner.name, request)
    return sorted(listed.values(), key=lambda one: one.span)


def _like_refusals(scores: Scores) -> bool:
    """Among overlapping labels, a few stored refusals show that such texts are labelled too."""
    return any(one.examples[0].tags.declines >= 0.5 for one in scores.candidates[:3] if one.examples)


def _probabilities(scorer: Scorer, query: Encoding) -> list[tuple[StoredClass, float]]:
    """The likeliest first. A text that is stored has the labels that it is stored with."""
    labels = nearest_texts(scorer.index, query, scorer.options, SEARCHED_CLASSES, NEIGHBOURS)
    owners = list({owner.id: owner for own in labels.values() for owner in own}.values())
    if not owners:
        return []
    found = scorer.index.encodings.load(list(labels))
    places = {owner.id: place for place, owner in enumerate(owners)}
    multi_hot = np.zeros((len(labels), len(owners)), np.float32)
    for row, own in enumerate(labels.values()):
        multi_hot[row, [places[owner.id] for owner in own]] = 1
    similarity = prior.similarities(stack_features([query, *(found[text] for text in labels)]), KERNEL)
    (scores,), _ = prior.solve(similarity, multi_hot, KERNEL)
    nearest = (similarity[0, 1:, None] * multi_hot).max(0)
    chances = np.interp(nearest, (UNRELATED, RELATED), (0, 1)) / (1 + np.exp(SLOPE * (EVEN_SCORE - scores)))
    if query.text in labels:
        stored = multi_hot[list(labels).index(query.text)]
        chances = (1 - VERBATIM_CONFIDENCE) * chances + VERBATIM_CONFIDENCE * stored
    return sorted(zip(owners, chances.tolist(), strict=True), key=lambda pair: (-pair[1], pair[0].id))
