"""MGIMN: Multi-Grained Interactive Matching Network (Zhang et al., 2022), section 3.

With `similarity_features` the network also sees how strongly tokens and sentences match, which
carries to a new domain better than what they mean. Without them it is the paper's.

With `tag_width` it does what a pooled vector cannot. It reads the tagger's states, and says whether the query
is opposed to each class. It also sees, at each level, which of the query's very words recur.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm

from intently_models.matchers.base import Matcher, Queries, Support, compare, max_and_mean, padding_bias
from intently_models.packing import PADDING

LEVELS = ("instance", "class", "episode")
COSINE_SCALE = 8.0
WORD_WIDTH = 48
WORD_SHARPNESS = 10.0  # so that 502 is far from 504
WORD_FEATURES = 6


def _dense(inputs: int, outputs: int, dropout: float) -> nn.Sequential:
    linear = nn.Linear(inputs, outputs)
    nn.init.kaiming_normal_(linear.weight, nonlinearity="linear")
    return nn.Sequential(nn.Dropout(dropout), linear)


class Fusion(nn.Module):
    """One level's alignment, its fusion, and its share of the product with H (equations 9, 12 and 13)."""

    def __init__(self, width: int, evidence: bool, dropout: float) -> None:
        super().__init__()
        self.evidence = evidence
        self.fuse = _dense(4 * width + evidence, width, dropout)
        self.merge = _dense(width, width, dropout)

    def forward(self, tokens: Tensor, scores: Tensor, context: Tensor) -> Tensor:
        """tokens [..., a, width] attend to context [..., b, width] by scores [..., a, b]."""
        weights = scores.softmax(-1)
        extras = []
        if self.evidence:
            # The log of the softmax's denominator: how much of the context is like this token.
            log_mass = scores[..., :1] - weights[..., :1].clamp_min(1e-30).log()
            extras.append(log_mass / 2 - 3)
        merged: Tensor = self.merge(gelu(self.fuse(compare(tokens, weights @ context, *extras))))
        return merged


class Mgimn(Matcher):
    def __init__(
        self,
        hidden_size: int,
        width: int = 128,
        key_width: int = 128,
        levels: Sequence[str] = LEVELS,
        similarity_features: bool = False,
        dropout: float = 0.1,
        tag_width: int = 0,
    ) -> None:
        super().__init__()
        if unknown := set(levels) - set(LEVELS):
            raise ValueError(f"MGIMN's levels are {', '.join(LEVELS)}, not {', '.join(sorted(unknown))}")
        self.widths = [key_width, width, WORD_WIDTH if tag_width else 0]
        self.hidden_size, self.tag_width = hidden_size, tag_width
        self.key_width = key_width
        self.token_width = sum(self.widths)
        self.similarity_features = similarity_features
        self.narrow = nn.Identity() if width == hidden_size else nn.Linear(hidden_size, width)
        self.key = nn.Linear(hidden_size, key_width)
        scale = COSINE_SCALE / key_width if similarity_features else key_width**-0.5
        self.log_scale = nn.Parameter(torch.tensor(math.log(scale)))
        self.fusions = nn.ModuleDict({level: Fusion(width, similarity_features, dropout) for level in levels})
        self.comparison = _dense(8 * width + 2 * similarity_features, width, dropout)
        self.prediction = nn.Sequential(
            _dense(2 * width, width, dropout), nn.GELU(), _dense(width, 2 if tag_width else 1, dropout)
        )
        if tag_width:
            self.tag_values = nn.Linear(tag_width, width)
            self.word_keys = nn.Linear(hidden_size, WORD_WIDTH, bias=False)
            nn.init.orthogonal_(self.word_keys.weight)  # a random projection, which keeps cosines
            self.recurrence = nn.Sequential(
                nn.Linear(WORD_FEATURES + width, width), nn.GELU(), nn.Linear(width, width)
            )

    def projections(self) -> list[nn.Parameter]:
        return [*self.key.parameters(), *self.narrow.parameters()] if self.similarity_features else []

    @torch.no_grad()
    def start_from(self, states: Tensor) -> None:
        """Keys start as the states' principal components, which keep the most of their cosines.

        Values start small, so that the network learns how texts match before what they are about.
        """
        if self.similarity_features:
            states = states[:, : self.hidden_size]
            components = torch.linalg.eigh(states.T.cov().cpu()).eigenvectors.flip(1).T[: self.key_width]
            self.key.weight[: len(components)] = components.to(states)
            self.key.bias.copy_(-self.key.weight @ states.mean(0))
            for parameter in self.narrow.parameters():
                parameter.mul_(0.1)

    def represent_tokens(self, states: Tensor) -> Tensor:
        """Each token's key, which is F of equation 8, its value, and with tags the key of its word."""
        if self.tag_width:
            states, tags, words = states.split([self.hidden_size, self.tag_width, self.hidden_size], -1)
        keys = self.key(states)
        # Keys of one length make the alignment's scores cosines.
        keys = layer_norm(keys, self.widths[:1]) if self.similarity_features else gelu(keys)
        if not self.tag_width:
            return torch.cat([keys, self.narrow(states)], -1)
        word_keys = layer_norm(self.word_keys(words).detach(), [WORD_WIDTH], eps=1e-9)
        return torch.cat([keys, self.narrow(states) + self.tag_values(tags), word_keys], -1)

    def forward(self, queries: Queries, support: Support) -> Tensor:
        return self.outputs(queries, support)[..., 0]

    def outputs(self, queries: Queries, support: Support) -> Tensor:
        query_tokens, support_tokens = self.interact(queries, support)
        # Equation 14, for every pair of a query and a support text.
        query_vectors = max_and_mean(query_tokens, queries.mask[:, None])
        support_vectors = max_and_mean(support_tokens[:, support.text_tokens], support.text_tokens != PADDING)
        query_vectors, support_vectors = torch.broadcast_tensors(query_vectors, support_vectors)
        extras = []
        if self.similarity_features:
            extras.append(8 * queries.cosines[..., None] - 4)
            extras.append(support.is_descriptor.expand_as(queries.cosines)[..., None])
        matches = gelu(self.comparison(compare(query_vectors, support_vectors, *extras)))
        # Equations 15 and 16.
        classes = max_and_mean(matches[:, support.class_texts], support.class_texts != PADDING)
        scores: Tensor = self.prediction(classes)
        return scores

    def interact(self, queries: Queries, support: Support) -> tuple[Tensor, Tensor]:
        """Equations 11 to 13: [n_query, n_text, length, width] and [n_query, n_token, width].

        An axis that no level in use depends on has size 1.
        """
        query_keys, query, query_words = queries.tokens.split(self.widths, -1)
        keys, values, words = support.tokens.split(self.widths, -1)
        query = query[:, None]
        if not self.fusions:
            return query, values[None]
        # Half of the scale on each side, so that one copy of the support's keys serves as both.
        root_scale = (self.log_scale / 2).exp()
        keys = keys * root_scale
        scores = keys @ (query_keys * root_scale).transpose(1, 2)  # [n_query, n_token, length]

        def query_over(level: str, table: Tensor) -> Tensor:
            grouped = scores[:, table].transpose(2, 3) + padding_bias(table != PADDING)[:, None]
            fused: Tensor = self.fusions[level](query, grouped, values[table])
            return fused

        # H of a concatenation is a sum, so the wider levels are computed once and not for each pair.
        query_terms, support_terms = [], []
        if "episode" in self.fusions:
            query_terms.append(self.fusions["episode"](query, scores.transpose(1, 2)[:, None], values))
            support_terms.append(self.fusions["episode"](values, keys @ keys.T, values)[None])
        if "class" in self.fusions:
            table = support.class_tokens
            query_terms.append(query_over("class", table)[:, support.text_classes])
            within = keys[table] @ keys[table].transpose(1, 2) + padding_bias(table != PADDING)[:, None]
            fused = self.fusions["class"](values[table], within, values[table])
            support_terms.append(fused.flatten(0, 1)[support.token_places][None])
        if "instance" in self.fusions:
            query_terms.append(query_over("instance", support.text_tokens))
            towards_query = scores + padding_bias(queries.mask)[:, None]
            support_terms.append(self.fusions["instance"](values, towards_query, query[:, 0]))
        if self.tag_width:
            features = _recurring_words(query_words, words, support)
            query_terms.append(
                self.recurrence(torch.cat([features, query.expand(-1, features.shape[1], -1, -1)], -1))
            )
        return gelu(sum(query_terms[1:], query_terms[0])), gelu(sum(support_terms[1:], support_terms[0]))


def _recurring_words(query_words: Tensor, words: Tensor, support: Support) -> Tensor:
    """[n_query, n_text, length, WORD_FEATURES]: whether a query's word is in the text, its class, and others.

    A word that many of one class's examples share, and no other's, is its subject or its code.
    """
    cosines = words @ query_words.transpose(1, 2) / WORD_WIDTH
    padding = padding_bias(support.text_tokens != PADDING)[..., None]
    in_text = (WORD_SHARPNESS * ((cosines[:, support.text_tokens] + padding).amax(2) - 1)).exp()
    is_text = (support.class_texts != PADDING).to(in_text.dtype)[..., None]
    counts = (in_text[:, support.class_texts] * is_text).sum(2)
    shares = counts / is_text.sum(1)
    elsewhere = shares.sum(1, keepdim=True) - shares
    by_class = [
        shares,
        counts.log1p(),
        elsewhere.log1p(),
        shares / (1 + 4 * elsewhere),
        (counts - 1).relu() / (1 + 4 * elsewhere),
    ]
    return 3 * torch.cat([in_text[..., None], torch.stack(by_class, -1)[:, support.text_classes]], -1)
