"""MLMAN (Ye and Ling, 2019): a query and a class are matched by token, by example, and then as a whole."""

import math

import torch
from torch import Tensor, nn

from intently_models.matchers.base import Matcher, Queries, Support, compare, max_and_mean, padding_bias
from intently_models.packing import PADDING


class Mlman(Matcher):
    def __init__(self, hidden_size: int, width: int = 128, dropout: float = 0.1) -> None:
        super().__init__()
        self.token_width = self.key_width = width
        self.narrow = nn.Identity() if width == hidden_size else nn.Linear(hidden_size, width)
        self.log_scale = nn.Parameter(torch.tensor(math.log(width**-0.5)))
        self.fuse = nn.Sequential(nn.Dropout(dropout), nn.Linear(4 * width, width), nn.ReLU())
        self.rightwards = nn.LSTM(width, width // 2, batch_first=True)
        self.leftwards = nn.LSTM(width, width // 2, batch_first=True)
        self.judge = nn.Sequential(
            nn.Dropout(dropout), nn.Linear(8 * (width // 2), width), nn.ReLU(), nn.Linear(width, 1)
        )

    def represent_tokens(self, states: Tensor) -> Tensor:
        tokens: Tensor = self.narrow(states)
        return tokens

    def forward(self, queries: Queries, support: Support) -> Tensor:
        query_tokens, support_tokens = self.match_locally(queries, support)
        query = self.aggregate(query_tokens, queries.mask[:, None])  # [n_query, n_way, 2 * width]
        texts = self.aggregate(support_tokens[:, support.text_tokens], (support.text_tokens != PADDING)[None])
        examples = texts[:, support.class_texts]
        # One network both weighs the examples and scores the prototype that they make.
        degrees = self.judge(torch.cat([examples, query[:, :, None].expand_as(examples)], -1))
        weights = (degrees + padding_bias(support.class_texts != PADDING)[..., None]).softmax(2)
        scores: Tensor = self.judge(torch.cat([(weights * examples).sum(2), query], -1))
        return scores.squeeze(-1)

    def match_locally(self, queries: Queries, support: Support) -> tuple[Tensor, Tensor]:
        """[n_query, n_way, length, width] and [n_query, n_token, width]."""
        scores = queries.tokens @ (support.tokens * self.log_scale.exp()).T
        table = support.class_tokens
        over_classes = scores[:, :, table].transpose(1, 2) + padding_bias(table != PADDING)[:, None]
        over_query = scores.transpose(1, 2) + padding_bias(queries.mask)[:, None]
        return (
            self.fuse(compare(queries.tokens[:, None], over_classes.softmax(-1) @ support.tokens[table])),
            self.fuse(compare(support.tokens, over_query.softmax(-1) @ queries.tokens)),
        )

    def aggregate(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """A pooled BiLSTM: [a, b, length, width] -> [a, b, 2 * width]."""
        texts, real = tokens.flatten(0, 1), mask.expand_as(tokens[..., 0]).flatten(0, 1)
        # Each text is reversed within its own length, so that neither direction reads padding first.
        places = real.long()
        backwards = places.sum(1, keepdim=True) - places.cumsum(1)
        reversed_texts = texts.gather(1, backwards[..., None].expand_as(texts))
        states = torch.cat([self.rightwards(texts)[0], self.leftwards(reversed_texts)[0]], -1)
        return max_and_mean(states, real).view(tokens.shape[0], tokens.shape[1], -1)
