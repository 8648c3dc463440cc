"""Guessing labels for a project's unlabelled queries, by spreading its examples' over the neighbour graph."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot, pad

NEIGHBOURS = 8
SPREAD = 0.6  # the share of a query's label that comes from its neighbours
ITERATIONS = 15
SCALE = 20.0  # of the ridge's scores
LOOSE_COHESION = 0.425  # the mean cosine within a class: between that of subjects and that of intents
KEPT_SHARE = 0.95  # of each class's guesses, the surest
MOST_PER_CLASS = 200
FAR_QUANTILE, FAR_SLACK = 0.05, 0.03  # a query further from its class than nearly all examples are is of none
LEAST_REACH, LOOSE = 0.55, 0.6  # of the median query's reach; a cosine below which that matters
BIAS_VARIANCE = 0.12  # of the log of the classes' guessed sizes, where their true sizes are equal
MOST_BALANCE, BALANCING_STEPS = 0.85, 30
DISCRIMINANT_STEPS, SHRINKAGE, RIDGE_SHARE = 3, 1.0, 0.4


class Guesses(NamedTuple):
    by_class: list[list[int]]  # places among the queries
    far: list[int]  # those that seem out of scope


def may_belong(examples: Tensor, labels: Tensor, queries: Tensor, n_class: int) -> Tensor:
    """[n_query, n_class]: which labels a query may get."""
    sums = one_hot(labels, n_class).T.to(examples) @ examples
    has_others = labels.bincount()[labels] > 1
    own = (normalize(sums[labels] - examples, dim=-1) * examples).sum(1)[has_others]
    floor = float(own.quantile(FAR_QUANTILE)) - FAR_SLACK if len(own) >= 10 else 0.4
    cosines = queries @ normalize(sums, dim=-1).T
    # Classes of subjects are so loose that small talk is as near to them as their members are. But it keeps
    # to itself in the graph, so few of the walks that start from it reach an example.
    is_example = (torch.arange(len(queries) + len(examples)) >= len(queries)).to(queries)
    reached = _spread(examples, queries, is_example[:, None], 1)
    is_apart = (reached < LEAST_REACH * reached.median()) & (cosines < LOOSE)
    return (cosines >= floor) & ~is_apart


def has_loose_classes(examples: Tensor, labels: Tensor, n_class: int) -> bool:
    """Whether a class's examples share a subject and little else. A label of `n_class` is out of scope."""
    members = one_hot(labels, n_class + 1).T[:n_class].to(examples)
    sizes = members.sum(1)
    cohesions = ((members @ examples).square().sum(1) - sizes) / (sizes * (sizes - 1))
    return bool(cohesions[sizes > 1].mean() < LOOSE_COHESION)


def guess_labels(
    examples: Tensor,
    labels: Tensor,
    queries: Tensor,
    is_near: Tensor,
    scores: Tensor,
    is_loose: bool = False,
) -> Guesses:
    """The last class is out of scope. `is_near` is what `may_belong` gives, and `scores` are the ridge's."""
    n_class = is_near.shape[1]
    known = one_hot(labels, n_class).to(examples)
    counted = is_near.any(1)

    def smoothed(scores: Tensor) -> Tensor:
        start = torch.cat([_balanced((SCALE * scores).softmax(1), counted), known])
        return _balanced(_spread(examples, queries, start, SPREAD), counted)

    shares = smoothed(scores)
    for _ in range(DISCRIMINANT_STEPS if is_loose else 0):
        members = torch.cat([normalize(shares.square(), p=1, dim=1) * counted[:, None], known])
        cosines = _discriminant_cosines(torch.cat([queries, examples]), members)
        shares = smoothed(cosines[: len(queries)] + RIDGE_SHARE * scores)

    sureness, guessed = shares.max(1)
    is_member = is_near.gather(1, guessed[:, None])[:, 0] & (guessed < n_class - 1)
    by_class = []
    for label in range(n_class - 1):  # each class keeps its own surest, so a large one cannot crowd it out
        places = (is_member & (guessed == label)).nonzero()[:, 0]
        count = min(MOST_PER_CLASS, round(KEPT_SHARE * len(places)))
        by_class.append(places[sureness[places].argsort(descending=True)[:count]].tolist())
    return Guesses(by_class, (~is_near.any(1) | (guessed == n_class - 1)).nonzero()[:, 0].tolist())


def _discriminant_cosines(rows: Tensor, members: Tensor) -> Tensor:
    """[n_row, n_class]: each row's cosine with the rest of each class, whose `members` are weights.

    Texts on one subject differ mostly in ways that all subjects share. Whitening by the variance within
    classes, as linear discriminant analysis does, plays those down.
    """
    sizes = members.sum(0).clamp_min(1e-6)
    sums = members.T @ rows
    within = (rows * members.sum(1, keepdim=True)).T @ rows - sums.T @ (sums / sizes[:, None])
    variances, axes = (part.to(rows) for part in torch.linalg.eigh(within.cpu()))
    scales = (variances.clamp_min(0) + SHRINKAGE * variances.mean().clamp_min(1e-6)).rsqrt()
    white = normalize((rows - sums.sum(0) / sizes.sum()) @ (axes * scales), dim=-1)
    totals = members.T @ white
    products = white @ totals.T
    squares = totals.square().sum(1) - 2 * members * products + members.square()
    return (products - members) / squares.clamp_min(1e-6).sqrt()


def _balanced(shares: Tensor, counted: Tensor) -> Tensor:
    """A class with lucky examples takes its neighbours' queries. So the sizes are evened out, as far as luck
    explains them: hardly at all where the queries are skewed. The last class, out of scope, is left as it is.
    """

    def weighted() -> Tensor:
        return normalize(shares * pad(weights, (0, 1), value=1), p=1, dim=1)

    def sizes() -> Tensor:
        return weighted()[counted, :-1].sum(0) + 1

    weights = torch.ones_like(shares[0, :-1])
    balance = (BIAS_VARIANCE / sizes().log().var(correction=0)).clamp_max(MOST_BALANCE)
    for _ in range(BALANCING_STEPS):  # Sinkhorn's iteration, with a soft constraint on the sizes
        weights = (weights * (now := sizes()).mean() / now) ** balance
    return weighted()


def _spread(examples: Tensor, queries: Tensor, start: Tensor, spread: float) -> Tensor:
    """The queries' values, each mixed with its neighbours'. `start` has the queries', then the examples'."""
    nodes, n_query = torch.cat([queries, examples]), len(queries)
    nodes = normalize(nodes - nodes.mean(0), dim=-1)
    cosines, nearest = (nodes[:n_query] @ nodes.T).fill_diagonal_(-1).topk(min(NEIGHBOURS, len(nodes) - 1))
    weights, values = (10 * cosines).softmax(1), start.clone()
    for _ in range(ITERATIONS):
        around = sum(weights[:, rank, None] * values[nearest[:, rank]] for rank in range(nearest.shape[1]))
        values[:n_query] = spread * around + (1 - spread) * start[:n_query]
    return values[:n_query]
