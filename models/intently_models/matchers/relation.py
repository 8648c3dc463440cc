"""Relation network (Sung et al., 2018) on [CLS] vectors: equations 1 to 3 and 8 of the KGML paper."""

import torch
from torch import Tensor, nn

from intently_models.matchers.base import Queries, Support
from intently_models.matchers.sentence import SentenceMatcher, class_means, squared_error


class Relation(SentenceMatcher):
    def __init__(self, hidden_size: int, width: int = 256, pooling: str = "cls") -> None:
        super().__init__(hidden_size, pooling)
        self.hidden = nn.Linear(2 * hidden_size, width)
        self.output = nn.Linear(width, 1)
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
        return list(self.hidden.parameters())

    def forward(self, queries: Queries, support: Support) -> Tensor:
        return self.task_agnostic(pairs(queries, support)).sigmoid()

    def task_agnostic(self, pairs: Tensor) -> Tensor:
        """Equation 3."""
        scores: Tensor = self.output(self.hidden(pairs).relu())
        return scores.squeeze(-1)

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        return squared_error(scores, targets)


def pairs(queries: Queries, support: Support) -> Tensor:
    """Equation 2: [n_query, n_way, 2 * hidden_size], each class's mean and then the query."""
    return torch.cat(torch.broadcast_tensors(class_means(support)[None], queries.sentences[:, None]), -1)
