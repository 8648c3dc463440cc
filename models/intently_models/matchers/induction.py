"""Induction network (Geng et al., 2019): dynamic routing to a class vector, then a neural tensor layer."""

import torch
from torch import Tensor, nn

from intently_models.matchers.base import Queries, Support, padding_bias
from intently_models.matchers.sentence import SentenceMatcher, by_class, squared_error


def squash(vectors: Tensor) -> Tensor:
    """The same direction, and a length below 1."""
    squares = vectors.square().sum(-1, keepdim=True)
    return vectors * (squares + 1e-9).sqrt() / (1 + squares)


class Induction(SentenceMatcher):
    def __init__(self, hidden_size: int, slices: int = 8, iterations: int = 3, pooling: str = "mean") -> None:
        super().__init__(hidden_size, pooling)
        if not 1 <= iterations <= 10:
            raise ValueError(f"routing takes 1 to 10 iterations, not {iterations}")
        self.iterations = iterations
        self.transform = nn.Linear(hidden_size, hidden_size)
        self.tensor = nn.Parameter(torch.randn(hidden_size, slices, hidden_size) * 0.1 * hidden_size**-0.5)
        self.output = nn.Linear(slices, 1)
        self._start_as_a_cosine()

    @torch.no_grad()
    def _start_as_a_cosine(self) -> None:
        nn.init.eye_(self.transform.weight)
        self.transform.bias.zero_()
        self.tensor.add_(torch.eye(self.sentence_width)[:, None])
        # A routed class vector is about half as long as a text's.
        self.output.weight.fill_(24 / self.output.in_features)
        self.output.bias.fill_(-8.0)

    def projections(self) -> list[nn.Parameter]:
        return [*self.transform.parameters(), self.tensor]

    def forward(self, queries: Queries, support: Support) -> Tensor:
        classes = self.route(*by_class(squash(self.transform(support.sentences)), support))
        slices = (classes @ self.tensor.flatten(1)).view(-1, self.sentence_width)
        products = (queries.sentences @ slices.T) * self.sentence_width**-0.5
        scores: Tensor = self.output(products.view(products.shape[0], -1, self.output.in_features).relu())
        return scores.squeeze(-1).sigmoid()

    def route(self, examples: Tensor, mask: Tensor) -> Tensor:
        """[n_way, n_shot, width] -> [n_way, width]. An example gains weight by agreeing with the others."""
        logits = padding_bias(mask)[..., None]
        for _ in range(self.iterations):
            classes = squash((logits.softmax(1) * examples).sum(1, keepdim=True))
            logits = logits + (examples * classes).sum(-1, keepdim=True)
        return classes[:, 0]

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        return squared_error(scores, targets)
