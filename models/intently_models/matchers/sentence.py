"""What the matchers that see one vector for each text have in common."""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss, normalize

from intently_models.matchers.base import Matcher, Support, masked_mean
from intently_models.packing import PADDING

POOLINGS = ("cls", "mean")


class SentenceMatcher(Matcher):
    def __init__(self, hidden_size: int, pooling: str) -> None:
        super().__init__()
        if pooling not in POOLINGS:
            raise ValueError(f"the pooling is {' or '.join(POOLINGS)}, not {pooling!r}")
        self.pooling = pooling
        self.sentence_width = hidden_size

    def represent_sentences(self, cls: Tensor, mean: Tensor) -> Tensor:
        """Scaled to a mean square of 1, so that one initialisation suits every encoder."""
        vectors: Tensor = normalize(cls if self.pooling == "cls" else mean, dim=-1) * self.sentence_width**0.5
        return vectors


def by_class(values: Tensor, support: Support) -> tuple[Tensor, Tensor]:
    """[n_text, width] -> [n_way, n_shot, width], and the mask [n_way, n_shot] of the real texts."""
    return values[support.class_texts], support.class_texts != PADDING


def class_means(support: Support) -> Tensor:
    return masked_mean(*by_class(support.sentences, support))


def squared_error(scores: Tensor, targets: Tensor) -> Tensor:
    """Scores between 0 and 1 are regressed to 1 for the right class and to 0 for the others."""
    return mse_loss(scores, torch.eye(scores.shape[1]).to(scores)[targets])
