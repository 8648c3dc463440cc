"""Knowledge-guided metric learning (Sui et al., 2020), section 3.2.

Beside the relation network stands a second, whose parameters are generated from what a knowledge base
finds in the support set. Where it finds nothing they are all zero, and the first decides alone.
"""

import torch
from torch import Tensor, nn

from intently_models.knowledge import KNOWLEDGE_WIDTH
from intently_models.matchers.base import Support
from intently_models.matchers.relation import Relation


class Kgml(Relation):
    def __init__(
        self,
        hidden_size: int,
        width: int = 256,
        relevant_width: int = 16,
        pooling: str = "cls",
        replacement: bool = False,
        projection_width: int = 0,
    ) -> None:
        """`replacement` is the paper's control: the second network is the same for all tasks."""
        super().__init__(hidden_size, width, pooling, projection_width)
        self.replacement = replacement
        self.knowledge_width = 1 if replacement else KNOWLEDGE_WIDTH
        pair_width = self.hidden.in_features
        # The hidden layer's weights and biases, then the output layer's.
        self.sizes = [pair_width * relevant_width, relevant_width, relevant_width, 1]
        spreads = torch.tensor([pair_width**-0.5, 0, 0.1 * relevant_width**-0.5, 0])
        spreads = spreads.repeat_interleave(torch.tensor(self.sizes))
        self.generator = nn.Parameter(spreads[:, None] * torch.randn(len(spreads), self.knowledge_width))

    def projections(self) -> list[nn.Parameter]:
        return [*super().projections(), self.generator]

    def relate(self, pairs: Tensor, support: Support) -> Tensor:
        """Equation 7, before its sigmoid."""
        return super().relate(pairs, support) + self.task_relevant(pairs, self.generate(support.knowledge))

    def generate(self, knowledge: Tensor) -> Tensor:
        """Equation 5."""
        return self.generator[:, 0] if self.replacement else self.generator @ knowledge

    def task_relevant(self, pairs: Tensor, parameters: Tensor) -> Tensor:
        """Equation 6."""
        hidden, hidden_bias, output, output_bias = parameters.split(self.sizes)
        units = (pairs @ hidden.view(self.hidden.in_features, -1) + hidden_bias).relu()
        scores: Tensor = (units * output).sum(-1) + output_bias
        return scores
