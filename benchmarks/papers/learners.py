"""Few-shot learners on fixed vectors. Each scores one episode, and `torch.vmap` makes a batch of that."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding, normalize

from benchmarks.papers.arsc import N_SHOT
from intently_models.matchers import Matcher
from intently_models.matchers.base import Queries, Support
from intently_models.packing import lay_out
from intently_models.training.loop import Run, optimise

N_WAY = 2
EPISODES_PER_STEP = 32
HEAD_RATE = 1e-2
LAYER_WIDTH = 32
INNER_STEPS = 3


class Episodes(NamedTuple):
    support: Tensor  # [n_episode, N_WAY, N_SHOT + 1] rows of the vectors: a class's examples, then its name
    queries: Tensor  # [n_episode, n_query] rows
    knowledge: Tensor  # [n_episode, knowledge_width]
    targets: Tensor  # [n_episode, n_query]

    def take(self, chosen: Tensor) -> "Episodes":
        return Episodes(*(column[chosen] for column in self))


class Learner(nn.Module):
    """Called with an episode's support vectors, query vectors and knowledge, it gives [n_query, N_WAY]."""

    steps: int
    texts_per_class = N_SHOT

    def prepare(self, vectors: Tensor) -> Tensor:
        """What is computed once for every text, and does not learn."""
        raise NotImplementedError

    def rates(self) -> list[tuple[float, Sequence[nn.Parameter]]]:
        raise NotImplementedError

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        raise NotImplementedError

    def score(self, vectors: Tensor, episodes: Episodes) -> Tensor:
        support = episodes.support[..., : self.texts_per_class].flatten(1)
        texts = embedding(support, vectors), embedding(episodes.queries, vectors)
        scores: Tensor = torch.vmap(self)(*texts, episodes.knowledge)
        return scores

    def fit(self, vectors: Tensor, episodes: Episodes, run: Run) -> None:
        def loss_of(random: Random) -> Tensor:
            batch = episodes.take(
                torch.tensor(random.choices(range(len(episodes.targets)), k=EPISODES_PER_STEP))
            )
            return self.loss(self.score(vectors, batch).flatten(0, 1), batch.targets.flatten())

        optimise("episodes", self.rates(), self.steps, loss_of, run)


class Metric(Learner):
    """One of Intently's matchers. `rate` is that of its slow parameters."""

    steps = 1200

    def __init__(self, matcher: Matcher, rate: float, reads_names: bool = False) -> None:
        super().__init__()
        self.matcher, self.rate = matcher, rate
        self.texts_per_class = size = N_SHOT + reads_names
        self._is_descriptor = (torch.arange(size) == N_SHOT).repeat(N_WAY).float()
        layout = lay_out([1] * N_WAY * size, [size] * N_WAY)
        self._tables = [torch.from_numpy(table) for table in layout]

    def prepare(self, vectors: Tensor) -> Tensor:
        return self.matcher.represent_sentences(vectors, vectors)

    def rates(self) -> list[tuple[float, Sequence[nn.Parameter]]]:
        slow = self.matcher.projections()
        others = [weights for weights in self.matcher.parameters() if not any(weights is p for p in slow)]
        return [(HEAD_RATE, others), (self.rate, slow)]

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        return self.matcher.loss(scores, targets)

    def forward(self, support: Tensor, queries: Tensor, knowledge: Tensor) -> Tensor:
        unread = torch.empty(0)
        scores: Tensor = self.matcher(
            Queries(unread, unread, queries, unread),
            Support(unread, support, self._is_descriptor, knowledge, *self._tables),
        )
        return scores


class LayeredMetric(Metric):
    """For a matcher that counts on a fine-tuned encoder: a linear layer learns in the encoder's place."""

    steps = 600

    def __init__(self, matcher: Matcher, rate: float, centre: Tensor) -> None:
        super().__init__(matcher, rate)
        self._centre = centre
        self.layer = nn.Linear(len(centre), LAYER_WIDTH)

    def prepare(self, vectors: Tensor) -> Tensor:
        scaled: Tensor = normalize(vectors - self._centre, dim=-1) * len(self._centre) ** 0.5
        return scaled

    def rates(self) -> list[tuple[float, Sequence[nn.Parameter]]]:
        return [*super().rates(), (self.rate, list(self.layer.parameters()))]

    def forward(self, support: Tensor, queries: Tensor, knowledge: Tensor) -> Tensor:
        represent = super().prepare
        return super().forward(represent(self.layer(support)), represent(self.layer(queries)), knowledge)


class Maml(Learner):
    """First-order MAML (Finn et al., 2017) of a logistic regression. At an `inner_rate` of 0 it is just that.

    Unlike a matcher, it may learn that the second class is always the positive one.
    """

    steps = 400

    def __init__(self, inner_rate: float, centre: Tensor, weight_decay: float) -> None:
        super().__init__()
        self.inner_rate, self._centre, self.weight_decay = inner_rate, centre, weight_decay
        self.weight, self.bias = nn.Parameter(torch.zeros_like(centre)), nn.Parameter(torch.zeros(()))

    def prepare(self, vectors: Tensor) -> Tensor:
        return normalize(vectors - self._centre, dim=-1)

    def rates(self) -> list[tuple[float, Sequence[nn.Parameter]]]:
        return [(0.2, [self.weight, self.bias])]

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        return cross_entropy(scores, targets) + self.weight_decay * self.weight.square().sum()

    def forward(self, support: Tensor, queries: Tensor, knowledge: Tensor) -> Tensor:
        labels = torch.arange(N_WAY).repeat_interleave(N_SHOT)
        weight: Tensor = self.weight
        bias: Tensor = self.bias
        for _ in range(INNER_STEPS if self.inner_rate else 0):
            # Detached, so that no second derivative reaches the starting weights.
            errors = ((support @ weight + bias).detach().sigmoid() - labels) / len(labels)
            weight, bias = weight - self.inner_rate * errors @ support, bias - self.inner_rate * errors.sum()
        logits = (queries * weight).sum(-1) + bias
        return torch.stack([torch.zeros_like(logits), logits], -1)
