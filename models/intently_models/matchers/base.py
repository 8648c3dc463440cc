"""The one interface that training, export and serving know a matcher by."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

# Low enough to vanish in a softmax, and finite in half precision.
MASKED = -1e4


class Queries(NamedTuple):
    tokens: Tensor  # [n_query, length, token_width], padded
    mask: Tensor  # [n_query, length], true on real tokens
    sentences: Tensor  # [n_query, sentence_width]
    cosines: Tensor  # [n_query, n_text]: of the encoder's mean vectors, with each support text


class Support(NamedTuple):
    """One episode's classes. The index tables are those of `intently_models.packing.SupportLayout`."""

    tokens: Tensor  # [n_token, token_width], packed
    sentences: Tensor  # [n_text, sentence_width]
    is_descriptor: Tensor  # [n_text], 1.0 for a class's name or description
    knowledge: Tensor  # [knowledge_width]: what a knowledge base finds in the support's text
    text_tokens: Tensor
    text_classes: Tensor
    class_texts: Tensor
    class_tokens: Tensor
    token_places: Tensor


class Matcher(nn.Module):
    """Built as `Matcher(hidden_size, **options)`, and holds no state between calls."""

    token_width: int = 1
    sentence_width: int = 1
    knowledge_width: int = 1
    key_width: int = 0  # this many of a token's first numbers align it with others, which `explain` shows

    def projections(self) -> list[nn.Parameter]:
        """The parameters that should learn slowly, since `start_from` has put them near their goal."""
        return []

    def start_from(self, states: Tensor) -> None:
        """Initialise from a sample of the encoder's token states, [n, hidden_size]."""

    def represent_tokens(self, states: Tensor) -> Tensor:
        """[..., hidden_size] -> [..., token_width], token by token. Stored when a text is written."""
        return states[..., :1]

    def represent_sentences(self, cls: Tensor, mean: Tensor) -> Tensor:
        """The [CLS] state and the mean state, [n, hidden_size] -> [n, sentence_width]. Stored likewise."""
        return cls[:, :1]

    def forward(self, queries: Queries, support: Support) -> Tensor:
        """[n_query, n_way] scores, higher is better. Neither padding nor order may change one."""
        raise NotImplementedError

    def outputs(self, queries: Queries, support: Support) -> Tensor:
        """[n_query, n_way, 1 or 2]: the score and, if it tells that, the logit that the query is opposed."""
        return self.forward(queries, support)[..., None]

    def loss(self, scores: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy(scores, targets)


def padding_bias(mask: Tensor) -> Tensor:
    """What to add to scores so that the places where `mask` is false get no weight."""
    return torch.where(mask, 0.0, MASKED)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """[..., length, width] -> [..., width] over the places where `mask` [..., length] is true."""
    weights = mask.to(values.dtype)
    return ((weights / weights.sum(-1, keepdim=True)).unsqueeze(-2) @ values).squeeze(-2)


def max_and_mean(values: Tensor, mask: Tensor) -> Tensor:
    """[..., length, width] -> [..., 2 * width]."""
    highest = (values + padding_bias(mask).unsqueeze(-1)).amax(-2)
    return torch.cat([highest, masked_mean(values, mask)], -1)


def compare(a: Tensor, b: Tensor, *extras: Tensor) -> Tensor:
    """[a; b; |a - b|; a * b; extras], where `a` may lack some of `b`'s leading axes."""
    return torch.cat([a.expand_as(b), b, (a - b).abs(), a * b, *extras], -1)
