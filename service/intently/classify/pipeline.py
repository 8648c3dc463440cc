"""A text's way from its characters to its answer. It runs on an inference thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

from intently.classify.decision import decide
from intently.classify.indexes import View
from intently.classify.project_index import Vectors
from intently.classify.shortlist import make_shortlist
from intently.encodings import Encodings
from intently.models import Model
from intently.schemas.classify import Answer, Options, WordAlignment
from intently.settings import Settings
from intently.store.projects import Project
from intently_models.runtime import SUPPORT_SIZE, Candidate, Encoding


@dataclass(frozen=True, slots=True)
class Outcome:
    text: str
    vector: Vectors
    project: Project
    answer: Answer
    seconds: dict[str, float]  # by stage


class Pipeline:
    def __init__(self, encodings: Encodings, settings: Settings) -> None:
        self._encodings = encodings
        self._settings = settings

    def run(self, view: View, options: Options, texts: Sequence[str]) -> list[Outcome]:
        return [self.answer(view, options, *encoded) for encoded in self.encode(view.index.model, texts)]

    def encode(self, model: Model, texts: Sequence[str]) -> list[tuple[Encoding, float]]:
        """Together, each with its share of the seconds."""
        started = perf_counter()
        queries = model.runtime.encode(texts)
        seconds = perf_counter() - started
        return [(query, seconds / len(texts)) for query in queries]

    def answer(self, view: View, options: Options, query: Encoding, encode_seconds: float) -> Outcome:
        model, settings = view.index.model, self._settings
        runtime = model.runtime

        started = perf_counter()
        shortlist = make_shortlist(view.index, query, options, settings)
        retrieved = perf_counter()

        texts = [text for entry in shortlist.entries for text in (*entry.examples, *entry.stand_ins)]
        support = self._encodings.load(shortlist.project.id, model, texts)
        candidates = [
            Candidate(
                examples=[support[text] for text in entry.examples],
                descriptors=[support[text] for text in entry.stand_ins],
            )
            for entry in shortlist.entries
        ]
        seconds = {
            "encode": encode_seconds,
            "retrieve": retrieved - started,
            "gather": perf_counter() - retrieved,
        }

        scores = (
            runtime.score(query, candidates, settings.support_size or SUPPORT_SIZE) if candidates else None
        )
        answer = decide(query, shortlist, scores, options, model)
        answer.stale = view.stale

        if options.explain and answer.ranking:
            answer.concepts = runtime.concepts(candidates, settings.support_size or SUPPORT_SIZE)
            first = next(e for e in shortlist.entries if e.owner and e.owner.name == answer.ranking[0].label)
            closest = (first.examples or first.stand_ins)[0]
            alignment = runtime.align(query, support[closest])
            answer.alignment = WordAlignment(
                example=closest,
                query_words=alignment.query_words,
                example_words=alignment.example_words,
                weights=alignment.weights,
            )
        return Outcome(
            query.text, query.vector, shortlist.project, answer, seconds | (scores.seconds if scores else {})
        )
