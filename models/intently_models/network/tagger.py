"""A small transformer on the encoder's states, which tags each token with its part in the message."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from intently_models.artifact.manifest import TaggerSpec
from intently_models.matchers.base import padding_bias

N_HEAD = 4
REACH = 12  # tokens further apart than this share one position bias


class TaggerLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.project, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        # A negation's scope and a boundary both need sides, so heads start to the left or right, near or far.
        offsets = torch.arange(-REACH, REACH + 1.0)
        sides = [-4.0 * (offsets >= 0), -4.0 * (offsets < 0)]
        self.position_bias = nn.Parameter(torch.stack([*sides, *(side - offsets.abs() for side in sides)]))

    def forward(self, tokens: Tensor, grid: Tensor, mask: Tensor, places: Tensor, offsets: Tensor) -> Tensor:
        width = self.merge.in_features
        rows = self.project(self.attention_norm(tokens)).view(-1, 3 * N_HEAD, width // N_HEAD)
        queries, keys, values = rows[grid].transpose(1, 2).split(N_HEAD, 1)
        scores = queries @ keys.transpose(2, 3) * (width // N_HEAD) ** -0.5
        weights = (scores + self.position_bias[:, offsets] + padding_bias(mask)[:, None, None]).softmax(-1)
        tokens = tokens + self.merge((weights @ values).transpose(1, 2).reshape(-1, width)[places])
        result: Tensor = tokens + self.feed(self.feed_norm(tokens))
        return result


class Tagger(nn.Module):
    def __init__(self, hidden_size: int, spec: TaggerSpec) -> None:
        super().__init__()
        self.narrow = nn.Linear(2 * hidden_size, spec.width)
        self.layers = nn.ModuleList(TaggerLayer(spec.width) for _ in range(spec.layers))
        self.norm, self.output = nn.LayerNorm(spec.width), nn.Linear(spec.width, spec.tags)

    def forward(self, states: Tensor, grid: Tensor, mask: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """Two layers' states [n_token, 2 * hidden_size], with the tables of a `Packing`.

        Gives its own states [n_token, width], which the matcher reads, and the logits [n_token, n_tag].
        """
        steps = torch.arange(grid.shape[1], device=grid.device)
        offsets = (steps - steps[:, None]).clamp(-REACH, REACH) + REACH
        tokens = gelu(self.narrow(states))
        for layer in self.layers:
            tokens = layer(tokens, grid, mask, places, offsets)
        tokens = self.norm(tokens)
        return tokens, self.output(tokens)
