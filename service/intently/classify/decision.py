"""From the shortlist's scores to the answer: rank, apply the threshold, and say why."""

from intently.classify.shortlist import Entry, Shortlist
from intently.models import Model
from intently.schemas.classify import Answer, CloseExample, Options, Ranked, Reason, Stages
from intently.store.records import StoredClass
from intently_models.runtime import Encoding, Scores

EXPLAINED_EXAMPLES = 5


def decide(
    query: Encoding, shortlist: Shortlist, scores: Scores | None, options: Options, model: Model
) -> Answer:
    """No scores mean that there was no class to score."""
    ranking: list[Ranked] = []
    winner = None
    reason: Reason = "no_classes"
    if scores is not None:
        confidences: list[float] = scores.confidence.tolist()
        classes = [(place, entry.owner) for place, entry in enumerate(shortlist.entries) if entry.owner]
        classes.sort(key=lambda pair: (-confidences[pair[0]], -scores.prior[pair[0]], pair[1].id))
        for place, owner in classes[: options.top_k]:
            ranked = Ranked(label=owner.name, confidence=confidences[place])
            if options.explain:
                entry = shortlist.entries[place]
                ranked.examples = _close_examples(entry, owner)
                ranked.stages = Stages(
                    retrieval=entry.retrieval, prior=scores.prior[place], matcher=scores.matcher[place]
                )
            ranking.append(ranked)

        first = classes[0][1]
        thresholds = (
            options.threshold,
            first.threshold,
            shortlist.project.threshold,
            model.runtime.manifest.threshold,
        )
        if ranking[0].confidence >= next(value for value in thresholds if value is not None):
            winner, reason = first, "match"
        else:
            in_scope = sum(confidences[place] for place, _ in classes)
            reason = "ambiguous" if in_scope > 0.5 else "out_of_scope"

    return Answer(
        label=winner.name if winner else None,
        confidence=ranking[0].confidence if ranking else 0.0,
        reason=reason,
        metadata=winner.metadata if winner else None,
        ranking=ranking,
        truncated=query.truncated,
        project=shortlist.project.name,
        model=model.id,
        revision=shortlist.project.revision,
        warnings=shortlist.warnings,
    )


def _close_examples(entry: Entry, owner: StoredClass) -> list[CloseExample]:
    ids = {text: example_id for example_id, text in owner.examples.items()}
    nearest = zip(entry.examples[:EXPLAINED_EXAMPLES], entry.similarities, strict=False)
    return [CloseExample(id=ids[text], text=text, score=score) for text, score in nearest]
