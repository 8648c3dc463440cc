"""What `explain` adds to an answer. It changes no label, confidence or order."""

import numpy as np

from intently_models.engine.answer import Answer, CloseExample, Stages, WordAlignment
from intently_models.engine.decision import Scores
from intently_models.engine.rescoring import rescore
from intently_models.engine.scorer import Scorer
from intently_models.engine.shortlist import Entry

EXPLAINED_EXAMPLES = 5


def explain(scorer: Scorer, scores: Scores, answer: Answer) -> Answer:
    runtime, query, shortlist = scorer.runtime, scores.part.encoding, scores.shortlist
    support = scorer.support(scores.candidates)
    evidence = scores.evidence
    is_compared, matcher = evidence.classes["compared"], evidence.matcher
    if not is_compared.all():
        matcher = np.where(is_compared, matcher, runtime.match(query, support).scores)
    if (own := runtime.manifest.matcher_encoder) and (spec := runtime.manifest.calibration):
        # Its whole part of a class's score: what its encoder finds, and what its alignments add.
        change = rescore(runtime, query, scores.candidates, evidence, always=True).classes["rescoring"]
        weight = evidence.by_cohesion(spec.matcher_weight, spec.subject_weight)
        matcher = own.share * evidence.prior + change + weight * matcher
    places = {entry.owner.name: place for place, entry in enumerate(shortlist.entries) if entry.owner}
    ranking = []
    for ranked in answer.ranking:
        place = places[ranked.label]
        entry = shortlist.entries[place]
        stages = Stages(retrieval=entry.retrieval, prior=evidence.prior[place], matcher=matcher[place])
        ranking.append(ranked.model_copy(update={"examples": _close_examples(entry), "stages": stages}))
    closest = support[places[ranking[0].label]].texts[0]
    alignment = WordAlignment(example=closest.text, **runtime.align(query, closest)._asdict())
    stronger = [
        CloseExample(id=example_id, text=text, score=score)
        for entry, confidence in zip(shortlist.entries, scores.confidence, strict=True)
        if confidence > scores.leading_confidence
        for example_id, text, score in zip(
            entry.out_of_scope_ids, entry.examples, entry.similarities, strict=False
        )
    ]
    added = {"alignment": alignment, "concepts": runtime.concepts(support), "out_of_scope_examples": stronger}
    return answer.model_copy(update={"ranking": ranking, **added})


def _close_examples(entry: Entry) -> list[CloseExample]:
    ids = {text: example_id for example_id, text in entry.owner.examples.items()} if entry.owner else {}
    nearest = zip(entry.examples[:EXPLAINED_EXAMPLES], entry.similarities, strict=False)
    return [CloseExample(id=ids[text], text=text, score=score) for text, score in nearest]
