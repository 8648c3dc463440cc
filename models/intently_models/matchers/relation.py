"""Relation network (Sung et al., 2018): equations 1 to 3 and 8 of the KGML paper.

By default it has the paper's form, which reads whole vectors and counts on a fine-tuned encoder.
With a `projection_width` it reads a few learned features of each vector, and adds its score to a distance.
"""

import math

import torch
from pydantic import JsonValue
from torch import Tensor, nn

from intently_models.matchers.base import Queries, Support
from intently_models.matchers.sentence import SentenceMatcher, by_class, class_means, squared_error

SERVING_OPTIONS: dict[str, JsonValue] = {"pooling": "mean", "projection_width": 16, "width": 64}
WEIGHT_DECAY = 0.2  # of the projection
PROJECTION_GAIN = 0.3  # so that at one learning rate it moves more slowly than the layers after it


class Projection(nn.Module):
    """Finds the few directions that tell classes apart in many tasks, such as that of sentiment."""

    centre: Tensor

    def __init__(self, hidden_size: int, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(hidden_size))
        self.weight = nn.Parameter(torch.randn(hidden_size, width) * 0.2 * hidden_size**-0.5)
        self.expansion = nn.Linear(width, 2 * width)
        self.log_scale = nn.Parameter(torch.tensor(math.log(10.0)))
        self.pair_width = 9 * width

    @property
    def directions(self) -> Tensor:
        return PROJECTION_GAIN * self.weight

    def pairs(self, queries: Queries, support: Support) -> Tensor:
        """Each class beside its rivals, since where to cut a direction depends on both sides of the cut.

        A class's name is read apart from its examples. It tells which side is which where a few odd examples
        would mislead.
        """
        texts, is_real = by_class(support.sentences @ self.directions, support)
        is_descriptor = is_real * support.is_descriptor[support.class_texts]
        # Before the mean, so that a class shows how its examples spread and not only where they centre.
        expanded = torch.cat([texts, self.expansion(texts).relu()], -1)
        classes = torch.cat(
            [_mean_or_zero(expanded, is_real * (1 - is_descriptor)), _mean_or_zero(texts, is_descriptor)], -1
        )
        return concatenate(
            torch.cat([classes, classes.mean(0) - classes], -1), queries.sentences @ self.directions
        )

    def nearness(self, queries: Queries, support: Support) -> Tensor:
        """[n_query, n_way]: minus the squared distance, but for a term that a query's classes share."""
        classes = class_means(support)
        products = queries.sentences @ classes.T - classes.square().sum(-1) / 2
        return self.log_scale.exp() * products / self.weight.shape[0]


class Relation(SentenceMatcher):
    def __init__(
        self, hidden_size: int, width: int = 256, pooling: str = "cls", projection_width: int = 0
    ) -> None:
        super().__init__(hidden_size, pooling)
        self.projection = Projection(hidden_size, projection_width) if projection_width else None
        self.hidden = nn.Linear(self.projection.pair_width if self.projection else 2 * hidden_size, width)
        self.output = nn.Linear(width, 1)
        if not self.projection:
            self._start_as_a_distance()

    @torch.no_grad()
    def _start_as_a_distance(self) -> None:
        """relu(x) + relu(-x) is |x|. From a random start, it takes thousands of episodes to find that."""
        width = self.hidden.out_features
        directions = nn.init.orthogonal_(torch.empty(-(-width // 2), self.sentence_width))
        differences = torch.cat([directions, -directions], 1)
        self.hidden.weight.copy_(torch.cat([differences, -differences])[:width])
        self.hidden.bias.zero_()
        self.output.weight.fill_(-16 / width)
        self.output.bias.fill_(3.0)

    def projections(self) -> list[nn.Parameter]:
        return [] if self.projection else list(self.hidden.parameters())

    def start_from(self, states: Tensor) -> None:
        if self.projection:
            self.projection.centre.copy_(states.mean(0))

    def represent_sentences(self, cls: Tensor, mean: Tensor) -> Tensor:
        centre = self.projection.centre if self.projection else 0
        return super().represent_sentences(cls - centre, mean - centre)

    def forward(self, queries: Queries, support: Support) -> Tensor:
        if self.projection:
            correction = self.relate(self.projection.pairs(queries, support), support)
            return self.projection.nearness(queries, support) + correction
        return self.relate(concatenate(class_means(support), queries.sentences), support).sigmoid()

    def relate(self, pairs: Tensor, support: Support) -> Tensor:
        """Equation 3."""
        scores: Tensor = self.output(self.hidden(pairs).relu())
        return scores.squeeze(-1)

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        if self.projection:
            return super().loss(scores, targets) + WEIGHT_DECAY * self.projection.directions.square().sum()
        return squared_error(scores, targets)


def _mean_or_zero(values: Tensor, chosen: Tensor) -> Tensor:
    """[n_way, n_shot, width] -> [n_way, width]. A class may have no name, or no examples."""
    return (chosen[..., None] * values).sum(1) / chosen.sum(1, keepdim=True).clamp_min(1)


def concatenate(classes: Tensor, queries: Tensor) -> Tensor:
    """Equation 2: [n_query, n_way, both widths], each class's vector and then the query's."""
    return torch.cat(
        [classes.expand(queries.shape[0], -1, -1), queries[:, None].expand(-1, classes.shape[0], -1)], -1
    )
