"""Prototypical network (Snell et al., 2017): the distance to a class's mean, times a learned scale."""

import math

import torch
from torch import Tensor, nn

from intently_models.matchers.base import Queries, Support
from intently_models.matchers.sentence import SentenceMatcher, class_means


class Proto(SentenceMatcher):
    def __init__(self, hidden_size: int, pooling: str = "mean") -> None:
        super().__init__(hidden_size, pooling)
        self.log_scale = nn.Parameter(torch.tensor(math.log(10.0)))

    def forward(self, queries: Queries, support: Support) -> Tensor:
        differences = queries.sentences[:, None] - class_means(support)
        return -self.log_scale.exp() * differences.square().mean(-1)
