"""What `explain` adds to an answer. It changes no label, confidence or order."""

from intently_models.engine.answer import Answer, CloseExample, Options, Stages, WordAlignment
from intently_models.engine.decoding import deciding_reading
from intently_models.engine.index import ProjectIndex
from intently_models.engine.matching import candidates
from intently_models.engine.probabilities import Probabilities
from intently_models.engine.reading import Message
from intently_models.engine.regression import Scores
from intently_models.engine.retrieval import search

EXPLAINED_EXAMPLES = 5


def explain(
    index: ProjectIndex,
    message: Message,
    options: Options,
    scores: Scores,
    chances: Probabilities,
    answer: Answer,
    shots: int,
) -> Answer:
    owners = {
        column.owner.name: (place, column.owner)
        for place, column in enumerate(scores.columns)
        if column.owner
    }
    first, _ = owners[answer.ranking[0].label]
    row, runtime = deciding_reading(message, chances, first), index.model.runtime
    reading = message.readings[row]
    support = candidates(index, scores, row, list(range(len(scores.columns))), shots)
    matcher = runtime.match(reading.encoding, support)[:, 0]
    with index.lock.gen_rlock():
        ids = [owner.id for _, owner in owners.values()]
        retrieval = dict(
            search(index, reading.encoding, options.retriever or index.project.retriever, len(ids), ids)
        )
        out_of_scope = dict(index.out_of_scope)

    def close_examples(place: int, stored: dict[int, str]) -> list[CloseExample]:
        keys = {text: key for key, text in stored.items()}
        nearest = scores.nearest_examples(row, place, EXPLAINED_EXAMPLES)
        return [
            CloseExample(id=keys[text], text=text, score=score) for text, score in nearest if text in keys
        ]

    for ranked in answer.ranking:
        place, owner = owners[ranked.label]
        ranked.examples = close_examples(place, owner.examples)
        ranked.stages = Stages(
            retrieval=retrieval.get(owner.id, 0.0),
            prior=scores.scores[row, place],
            matcher=matcher[place],
        )
    answer.out_of_scope_examples = [
        example
        for place, column in enumerate(scores.columns)
        if not column.owner and not column.descriptors and chances.classes[place] > chances.classes[first]
        for example in close_examples(place, out_of_scope)
    ]
    span = reading.span if reading.extent == "whole" else None
    words = message.query.text[slice(*span)] if span else reading.encoding.text
    closest = support[first].texts[0].text
    answer.alignment = WordAlignment(example=closest, **runtime.align(words, closest)._asdict())
    answer.concepts = runtime.concepts(support)
    return answer
