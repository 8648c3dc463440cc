"""Guessing labels for a project's unlabelled queries, by spreading its examples' over the neighbour graph."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from intently_models.artifact.manifest import PriorSpec
from intently_models.scoring import prior
from intently_models.scoring.calibration import BASE_SCALE

NEIGHBOURS = 8
SPREAD = 0.6  # the share of a query's label that comes from its neighbours
ITERATIONS = 15
KEPT_SHARE = 0.8  # of each class's guesses, the surest
MOST_PER_CLASS = 200
FAR_QUANTILE, FAR_SLACK = 0.05, 0.03  # a query further from its class than nearly all examples are is of none
MOST_SOLVED = 3000


class Guesses(NamedTuple):
    by_class: list[list[int]]  # places among the queries
    far: list[int]  # those that seem out of scope


def closeness(examples: Tensor, labels: Tensor, queries: Tensor, n_class: int) -> tuple[Tensor, float]:
    """Each query's cosine with each class's centre, and the least that a member may have."""
    sums = one_hot(labels, n_class).T.to(examples) @ examples
    has_others = labels.bincount()[labels] > 1
    own = (normalize(sums[labels] - examples, dim=-1) * examples).sum(1)[has_others]
    floor = float(own.quantile(FAR_QUANTILE)) - FAR_SLACK if len(own) >= 10 else 0.4
    return queries @ normalize(sums, dim=-1).T, floor


def guess_labels(
    examples: Tensor, labels: Tensor, queries: Tensor, is_near: Tensor, spec: PriorSpec
) -> Guesses:
    """The last class is out of scope. `is_near` [n_query, n_class] says which labels a query may get."""
    n_class = is_near.shape[1]
    known = one_hot(labels, n_class).to(examples)
    solved = slice(None, None, 1 + len(examples) // MOST_SOLVED)
    together = torch.cat([queries, examples[solved]])
    scores = prior.solve(together @ together.T, known[solved], spec, torch).scores
    start = torch.cat([(BASE_SCALE * scores).softmax(1), known])

    nodes = torch.cat([queries, examples])
    nodes = normalize(nodes - nodes.mean(0), dim=-1)
    cosines, nearest = (
        (nodes[: len(queries)] @ nodes.T).fill_diagonal_(-1).topk(min(NEIGHBOURS, len(nodes) - 1))
    )
    weights = (10 * cosines).softmax(1)
    shares = start.clone()
    for _ in range(ITERATIONS):
        around = sum(weights[:, rank, None] * shares[nearest[:, rank]] for rank in range(nearest.shape[1]))
        shares[: len(queries)] = SPREAD * around + (1 - SPREAD) * start[: len(queries)]

    sureness, guessed = shares[: len(queries)].max(1)
    is_member = is_near.gather(1, guessed[:, None])[:, 0] & (guessed < n_class - 1)
    by_class = []
    for label in range(n_class - 1):  # each class keeps its own surest, so a large one cannot crowd it out
        places = (is_member & (guessed == label)).nonzero()[:, 0]
        count = min(MOST_PER_CLASS, round(KEPT_SHARE * len(places)))
        by_class.append(places[sureness[places].argsort(descending=True)[:count]].tolist())
    return Guesses(by_class, (~is_member).nonzero()[:, 0].tolist())
