"""Matching network (Vinyals et al., 2016): equations 2 to 4 of the MGIMN paper, with a learned scale."""

import math

import torch
from torch import Tensor, nn

from intently_models.matchers.base import Queries, Support, padding_bias
from intently_models.matchers.sentence import SentenceMatcher, by_class


class Matching(SentenceMatcher):
    def __init__(self, hidden_size: int, pooling: str = "mean") -> None:
        super().__init__(hidden_size, pooling)
        self.log_scale = nn.Parameter(torch.tensor(math.log(15.0)))

    def forward(self, queries: Queries, support: Support) -> Tensor:
        cosines, mask = by_class(support.sentences @ queries.sentences.T / self.sentence_width, support)
        totals = (self.log_scale.exp() * cosines + padding_bias(mask)[..., None]).logsumexp(1)
        # The mean where the paper sums, or a class would gain from its size alone.
        return (totals - mask.to(totals.dtype).sum(1, keepdim=True).log()).T
