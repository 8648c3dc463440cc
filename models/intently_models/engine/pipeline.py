"""A text's way to its answer: read, choose the part that decides, score it, decide. Each returns a value."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

from intently_models.arrays import Floats
from intently_models.engine.answer import Answer, Options
from intently_models.engine.decision import Scores, decide, holders_of
from intently_models.engine.documents import score_as_document
from intently_models.engine.explanation import explain
from intently_models.engine.index import ProjectIndex
from intently_models.engine.overlapping import overlapping_labels, score_overlapping
from intently_models.engine.refusals import with_refusal
from intently_models.engine.salience import choose_parts
from intently_models.engine.scorer import NoClasses, Scorer
from intently_models.engine.segmentation import requests_in
from intently_models.engine.short_words import with_spelling_guess
from intently_models.runtime import Message, Part
from intently_models.text.query import Query

SHORTLIST_SIZE = 10


@dataclass(frozen=True, slots=True)
class Outcome:
    """An answer, with what its observers need."""

    text: str
    vector: Floats
    answer: Answer
    seconds: dict[str, float]  # by stage


@dataclass(frozen=True)
class Engine:
    """It holds no state, so any thread may use it, with any index."""

    shortlist_size: int = SHORTLIST_SIZE
    support_size: int | None = None  # by default, the model's own
    uses_matcher: bool = True  # off, to measure what it adds

    def classify(
        self, index: ProjectIndex, options: Options, queries: Sequence[str | Query]
    ) -> list[Outcome]:
        """Each text gets the answer that it would get alone. The texts must be clean and not blank."""
        started = perf_counter()
        texts = [
            query if isinstance(query, str) else "\n".join(filter(None, [query.subject, query.text]))
            for query in queries
        ]
        messages = index.model.runtime.read(texts)
        seconds = (perf_counter() - started) / max(1, len(texts))
        return [self.answer(index, options, message, seconds) for message in messages]

    def answer(
        self, index: ProjectIndex, options: Options, message: Message, encode_seconds: float = 0
    ) -> Outcome:
        """For a text that the index's model has read."""
        scorer, started = self.scorer(index, options), perf_counter()
        try:
            scores = _score(scorer, message)
            answer = decide(index.model, message.whole, scores.shortlist, scores, options)
            if options.multi:
                listed = overlapping_labels if index.project.multi_label else requests_in
                answer.intents = listed(scorer, message, scores)
        except NoClasses as empty:
            scores, answer = None, decide(index.model, message.whole, empty.shortlist, None, options)
        rest = perf_counter() - started - sum(scorer.seconds.values())
        seconds = {"encode": encode_seconds, **scorer.seconds, "decide": rest}
        if options.explain and scores:
            answer = explain(scorer, scores, answer)
        return Outcome(message.text, message.whole.vector, answer, seconds)

    def scorer(self, index: ProjectIndex, options: Options) -> Scorer:
        support_size = self.support_size or index.model.runtime.manifest.matcher.shots
        return Scorer(index, options, self.shortlist_size, support_size, self.uses_matcher)


def _score(scorer: Scorer, message: Message) -> Scores:
    """Most queries are one plain request, and are scored once, whole."""
    whole = Part((0, len(message.text)), message.whole)
    if scorer.index.project.multi_label:
        return score_overlapping(scorer, message)
    if scorer.runtime.manifest.tagger is None:
        return scorer.score(whole)
    scores = scorer.score(whole, quick=message.is_long)
    if holders_of(scorer.runtime, message.text, scores.candidates):
        return scores
    if document := score_as_document(scorer, message, scores):
        return document
    scores = with_spelling_guess(scorer, scores)
    if message.passages:
        return with_refusal(scorer, message, *choose_parts(scorer, message, scores))
    return with_refusal(scorer, message, scores)
