"""Retrieve, then classify: section 4.4 of the MGIMN paper."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import mean

import torch
from torch.nn.functional import normalize

from benchmarks.papers.episodic import Encode, encode_once
from benchmarks.papers.results import Fields
from intently_models.network import Network
from intently_models.network.transformer import States
from intently_models.retrieval import LexicalIndex
from intently_models.training.episodes import Episode, matcher_inputs
from intently_models.training.loop import Run

SHORTLIST = 10
TIMED = 2  # of an episode's queries, against all classes: each takes long

# From a query, and its states under the trained encoder, to classes.
Retriever = Callable[[str, States], list[int]]


def by_bm25(episode: Episode) -> Retriever:
    index = LexicalIndex()
    index.upsert({place: one.examples for place, one in enumerate(episode.support)})
    return lambda query, _: [place for place, _ in index.search(query, SHORTLIST)]


def by_class_means(episode: Episode, encode: Encode, own_encoder: Network | None = None) -> Retriever:
    centres = normalize(torch.stack([encode(one.examples).vectors.mean(0) for one in episode.support]))

    def retrieve(query: str, states: States) -> list[int]:
        vector = (own_encoder.encode([query]) if own_encoder else states).vectors[0]
        return (centres @ vector).topk(SHORTLIST).indices.tolist()

    return retrieve


def compare_retrievers(
    network: Network, original: Network, episodes: Sequence[Episode], encode: Encode, run: Run
) -> Fields:
    """Each retriever's accuracy, and milliseconds a query. They take turns, so other load hits all alike."""
    rows = [_compare_on(network, original, episode, encode, run) for episode in episodes]
    return {name: mean(row[name] for row in rows) for name in rows[0]}


@torch.no_grad()
def _compare_on(network: Network, original: Network, episode: Episode, encode: Encode, run: Run) -> Fields:
    """The support's states are computed beforehand."""
    retrievers = {
        "bm25": by_bm25(episode),
        "original": by_class_means(episode, encode_once(original, episode.support_texts, run), original),
        "trained": by_class_means(episode, encode),
    }

    def classify(retrieve: Retriever, query: str) -> int | None:
        own = network.encode([query])
        if not (places := retrieve(query, own)):
            return None
        shortlist = Episode([episode.support[place] for place in places], [query], [])
        rest = encode(shortlist.support_texts)
        states = States(
            own.tokens + rest.tokens, torch.cat([own.cls, rest.cls]), torch.cat([own.mean, rest.mean])
        )
        return places[int(network.matcher(*matcher_inputs(network.matcher, shortlist, states)).argmax())]

    # Wall time on a GPU, whose work the process's own clock does not count.
    clock = time.process_time if run.device == "cpu" else time.perf_counter

    def timed(answer: Callable[[str], object], queries: Sequence[str]) -> tuple[list[object], float]:
        start = clock()
        answers = [answer(query) for query in queries]
        return answers, 1000 * (clock() - start) / len(queries)

    fields: Fields = {}
    for name, retrieve in retrievers.items():
        answers, fields[f"{name}_ms"] = timed(partial(classify, retrieve), episode.queries)
        right = sum(answer == target for answer, target in zip(answers, episode.targets, strict=True))
        fields[name] = 100 * right / len(answers)
    everything = partial(classify, lambda *_: list(range(len(episode.support))))
    everything(episode.queries[0])  # the first call also pays for the memory
    _, fields["generalised_ms"] = timed(everything, episode.queries[1 : 1 + TIMED])
    return fields
