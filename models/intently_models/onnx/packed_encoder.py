"""The encoder as it is exported: several texts in one pass, each computed exactly as it would be alone."""

from typing import Any

import torch
from torch import Tensor, nn

from intently_models.matchers.base import masked_mean, padding_bias
from intently_models.network.model import Network, for_matcher
from intently_models.tags import PLAIN_REQUEST


class EncoderGraph(nn.Module):
    """Takes a `Packing`. Gives each text's mean state, and all that the matcher computes from one text."""

    grid_step = 1  # transformers' own pass knows no packed tokens, so only texts of one length go together

    def __init__(self, encoder: Any, network: Network | None) -> None:
        """`network` has the parts that read this encoder's states. The matcher's own encoder has none."""
        super().__init__()
        # Under these names, the traced weights are called as in the model folder.
        self.encoder = encoder
        self.matcher = network.matcher if network else None
        self.tagger = network.tagger if network else None
        self.topics = network.topics if network else None
        self.middle_layer = network.manifest.middle_layer if network else 0

    def forward(
        self, ids: Tensor, positions: Tensor, grid: Tensor, mask: Tensor, places: Tensor
    ) -> tuple[Tensor, ...]:
        # Half of the file is this table, which needs no more precision.
        words = self.encoder.get_input_embeddings().weight.half()[ids].float()
        layers = self.layers(words, positions, grid, mask, places)
        states = layers[-1]
        mean = masked_mean(states[grid], mask)
        if not self.matcher:
            return (mean,)
        both = torch.cat([states, layers[self.middle_layer]], -1)
        second = self.topics(masked_mean(both[grid], mask)) if self.topics else mean.clone()
        sentences = self.matcher.represent_sentences(states[grid[:, 0]], mean)
        tags = torch.tensor(PLAIN_REQUEST).expand(states.shape[0], -1)
        if self.tagger:
            tagger_states, logits = self.tagger(both, grid, mask, places)
            states = for_matcher(states, tagger_states, logits, words)
            tags = torch.cat([logits.sigmoid(), tags[:, self.tagger.output.out_features :]], -1)
        return mean, second, sentences, self.matcher.represent_tokens(states), tags

    def layers(
        self, words: Tensor, positions: Tensor, grid: Tensor, mask: Tensor, places: Tensor
    ) -> list[Tensor]:
        """Each layer's [n_token, hidden_size], from the tokens' embeddings."""
        layers = self.encoder(inputs_embeds=words[grid], output_hidden_states=True).hidden_states
        return [states.reshape(-1, self.encoder.config.hidden_size) for states in layers]


class BertGraph(EncoderGraph):
    """BERT's own layers on packed tokens, with one product for the queries, keys and values."""

    grid_step = 8

    def __init__(self, encoder: Any, network: Network | None) -> None:
        super().__init__(encoder, network)
        config = self.encoder.config
        self.n_head: int = config.num_attention_heads
        self.head_size: int = config.hidden_size // self.n_head

    def layers(
        self, words: Tensor, positions: Tensor, grid: Tensor, mask: Tensor, places: Tensor
    ) -> list[Tensor]:
        # One lookup both lays the tokens out by text and splits them by head, and another undoes it.
        heads, width = torch.arange(self.n_head), grid.shape[1]
        queries = grid[:, None] * (3 * self.n_head) + heads[:, None]  # [n_text, n_head, width]
        keys, values = queries + self.n_head, queries + 2 * self.n_head
        back = ((places - positions) * self.n_head + positions)[:, None] + heads * width
        bias = padding_bias(mask)[:, None, None].expand(-1, self.n_head, width, -1)

        embeddings = self.encoder.embeddings
        table = embeddings.position_embeddings.weight + embeddings.token_type_embeddings.weight[0]
        states: Tensor = embeddings.LayerNorm(words + table[positions])
        layers = [states]
        for layer in self.encoder.encoder.layer:
            rows = self._project(layer.attention.self, states).view(-1, self.head_size)
            weights = (rows[queries] @ rows[keys].transpose(2, 3) + bias).softmax(-1)
            context = (weights @ rows[values]).view(-1, self.head_size)[back]
            states = layer.attention.output(context.view(-1, self.n_head * self.head_size), states)
            states = layer.output(layer.intermediate(states), states)
            layers.append(states)
        return layers

    def _project(self, attention: nn.Module, states: Tensor) -> Tensor:
        scales = {"query": self.head_size**-0.5, "key": 1.0, "value": 1.0}
        weight, bias = (
            torch.cat([attention.get_parameter(f"{name}.{kind}") * scale for name, scale in scales.items()])
            for kind in ("weight", "bias")
        )
        return nn.functional.linear(states, weight, bias)


def encoder_graph(encoder: Any, network: Network | None = None) -> EncoderGraph:
    is_bert = encoder.config.model_type == "bert" and not encoder.config.is_decoder
    return (BertGraph if is_bert else EncoderGraph)(encoder, network)
