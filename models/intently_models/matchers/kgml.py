"""Knowledge-guided metric learning (Sui et al., 2020), section 3.2.

Beside the relation network stands a second, whose parameters are generated from what a knowledge base
finds in the support set. Where it finds nothing they are all zero, and the first decides alone.
"""

import torch
from torch import Tensor, nn

from intently_models.knowledge import KNOWLEDGE_WIDTH
from intently_models.matchers.base import Queries, Support
from intently_models.matchers.relation import Relation, pairs


class Kgml(Relation):
    def __init__(
        self,
        hidden_size: int,
        width: int = 256,
        relevant_width: int = 16,
        pooling: str = "cls",
        replacement: bool = False,
    ) -> None:
        """`replacement` is the paper's control: the second network is the same for all tasks."""
        super().__init__(hidden_size, width, pooling)
        self.replacement = replacement
        self.knowledge_width = 1 if replacement else KNOWLEDGE_WIDTH
        # The hidden layer's weights and biases, then the output layer's.
        self.sizes = [2 * hidden_size * relevant_width, relevant_width, relevant_width, 1]
        spreads = torch.tensor([(2 * hidden_size) ** -0.5, 0, 0.1 * relevant_width**-0.5, 0])
        spreads = spreads.repeat_interleave(torch.tensor(self.sizes))
        self.generator = nn.Parameter(spreads[:, None] * torch.randn(len(spreads), self.knowledge_width))

    def projections(self) -> list[nn.Parameter]:
        return [*super().projections(), self.generator]

    def forward(self, queries: Queries, support: Support) -> Tensor:
        """Equation 7."""
        joined = pairs(queries, support)
        parameters = self.generate(support.knowledge)
        return (self.task_agnostic(joined) + self.task_relevant(joined, parameters)).sigmoid()

    def generate(self, knowledge: Tensor) -> Tensor:
        """Equation 5."""
        return self.generator[:, 0] if self.replacement else self.generator @ knowledge

    def task_relevant(self, pairs: Tensor, parameters: Tensor) -> Tensor:
        """Equation 6."""
        hidden, hidden_bias, output, output_bias = parameters.split(self.sizes)
        units = (pairs @ hidden.view(2 * self.sentence_width, -1) + hidden_bias).relu()
        scores: Tensor = (units * output).sum(-1) + output_bias
        return scores
