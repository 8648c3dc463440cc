"""Proto-HATT (Gao et al., 2019): prototypes with attention over a class's examples and over its features.

The paper's feature attention convolves along the K examples, which fixes K and depends on their order.
Here a network of the same widths reads each example alone, and pools them.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from intently_models.matchers.base import Queries, Support, masked_mean, padding_bias
from intently_models.matchers.sentence import SentenceMatcher, by_class, class_means


class ProtoHatt(SentenceMatcher):
    def __init__(self, hidden_size: int, pooling: str = "mean") -> None:
        super().__init__(hidden_size, pooling)
        self.instance = nn.Linear(hidden_size, hidden_size)
        self.each_example = nn.Sequential(nn.Linear(2, 32), nn.ReLU())
        self.each_class = nn.Sequential(nn.Linear(32, 64), nn.ReLU(), nn.Linear(64, 1))
        self.log_scale = nn.Parameter(torch.tensor(math.log(15.0)))

    def projections(self) -> list[nn.Parameter]:
        return list(self.instance.parameters())

    def forward(self, queries: Queries, support: Support) -> Tensor:
        differences = queries.sentences[:, None] - self.prototypes(queries, support)
        return -self.log_scale.exp() * (self.feature_weights(support) * differences.square()).mean(-1)

    def prototypes(self, queries: Queries, support: Support) -> Tensor:
        """[n_query, n_way, width]: examples that are like the query count for more."""
        examples, mask = by_class(support.sentences, support)
        products = self.instance(queries.sentences)[:, None, None] * self.instance(examples)
        weights = (products.tanh().sum(-1) * self.sentence_width**-0.5 + padding_bias(mask)).softmax(-1)
        prototypes: Tensor = (weights.transpose(0, 1) @ examples).transpose(0, 1)
        return prototypes

    def feature_weights(self, support: Support) -> Tensor:
        """[n_way, width], from each feature's values and how far they stray from the class's mean."""
        deviations = support.sentences - class_means(support)[support.text_classes]
        read = self.each_example(torch.stack([support.sentences, deviations], -1))
        pooled = masked_mean(*by_class(read.flatten(1), support))
        return softplus(self.each_class(pooled.view(pooled.shape[0], self.sentence_width, -1))).squeeze(-1)
