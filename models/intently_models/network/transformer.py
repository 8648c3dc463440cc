"""The transformers encoder, as training runs it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from tokenizers import Tokenizer
from torch import Tensor, nn

from intently_models.errors import ModelError
from intently_models.text.tokenization import TokenizedText

ROW_LENGTH = 32
TEXTS_PER_PASS = 192


class States(NamedTuple):
    tokens: list[Tensor]  # for each text, [the tokens that a matcher sees, what it reads of each]
    cls: Tensor  # [n_text, hidden_size]
    mean: Tensor  # [n_text, hidden_size]

    @property
    def vectors(self) -> Tensor:
        return nn.functional.normalize(self.mean, dim=-1)


def load_pretrained(files: Path, layers: Sequence[int] | None = None) -> tuple[Any, Tokenizer]:
    """The model's class, and so its parts, depend on the folder."""
    transformers.logging.set_verbosity_error()  # it would list the pretraining heads that we drop
    transformers.logging.disable_progress_bar()
    local: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        # On short texts, plain attention is faster than the fused kernels, and it exports.
        model = transformers.AutoModel.from_pretrained(
            files, use_safetensors=True, attn_implementation="eager", dtype=torch.float32, **local
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(files, **local).backend_tokenizer
    except Exception as error:  # transformers raises many kinds for a folder that it cannot read
        raise ModelError(f"The encoder cannot be loaded: {error}") from error
    model.pooler = None
    if layers:
        if len(set(layers) & set(range(model.config.num_hidden_layers))) < len(layers):
            raise ModelError(
                f"The layers {list(layers)} are not distinct ones of the encoder's "
                f"{model.config.num_hidden_layers}, which count from 0."
            )
        stack = layers_of(model)
        kept = [stack[number] for number in layers]
        del stack[:]
        stack.extend(kept)
        model.config.num_hidden_layers = len(layers)
    return model, tokenizer


def layers_of(model: Any) -> nn.ModuleList:
    """Each architecture has its own name for them: `encoder.layer`, `transformer.layer`, `layers`."""
    for module in model.modules():
        if isinstance(module, nn.ModuleList) and len(module) == model.config.num_hidden_layers:
            return module
    raise ModelError(f"The encoder, a {model.config.model_type}, has no list of its layers. Choose another.")


def encode(
    model: nn.Module, tokenized_texts: Sequence[TokenizedText], extra_layer: int | None = None
) -> list[Tensor]:
    """For each text, its tokens' last states. Those of `extra_layer` stand beside them."""
    by_length: dict[int, list[int]] = {}
    for place, tokenized in enumerate(tokenized_texts):
        by_length.setdefault(_round_up(len(tokenized.tokens.ids), ROW_LENGTH), []).append(place)
    states: dict[int, Tensor] = {}
    for length, places in by_length.items():
        size = max(1, TEXTS_PER_PASS * ROW_LENGTH // length)
        for group in (places[start : start + size] for start in range(0, len(places), size)):
            ids = [tokenized_texts[place].tokens.ids for place in group]
            states.update(zip(group, _encode_packed(model, ids, extra_layer), strict=True))
    return [states[place] for place in range(len(tokenized_texts))]


def _encode_packed(model: Any, texts: list[list[int]], extra_layer: int | None) -> list[Tensor]:
    """Several texts share a row, each attending to itself alone. Padding would double the work."""
    length = _round_up(max(map(len, texts)), ROW_LENGTH)
    used: list[int] = []
    starts = [0] * len(texts)
    for index in sorted(range(len(texts)), key=lambda index: -len(texts[index])):
        size = len(texts[index])
        row = next((row for row, taken in enumerate(used) if taken + size <= length), len(used))
        if row == len(used):
            used.append(0)
        starts[index] = row * length + used[row]
        used[row] += size

    sizes = torch.tensor([len(text) for text in texts])
    owners = torch.arange(len(texts)).repeat_interleave(sizes)
    positions = torch.arange(len(owners)) - (sizes.cumsum(0) - sizes)[owners]
    places = torch.tensor(starts)[owners] + positions
    # RoBERTa and MPNet count positions from after their padding token.
    first_position = getattr(model.embeddings, "padding_idx", -1) + 1
    grid = torch.zeros(3, len(used) * length, dtype=torch.long)
    tokens = torch.tensor([token for text in texts for token in text])
    grid[:, places] = torch.stack([tokens, positions + first_position, owners + 1])
    device = (weights := next(model.parameters())).device
    ids, position_ids, owner = grid.view(3, -1, length).to(device)
    mask = torch.where(owner[:, None, :, None] == owner[:, None, None, :], 0.0, -1e4).to(weights.dtype)
    masks: Tensor | dict[str, Tensor] = mask
    if "sliding_attention" in getattr(model.config, "layer_types", ()):  # as in ModernBERT
        distances = (position_ids[:, None, :, None] - position_ids[:, None, None]).abs()
        is_far = distances > model.config.sliding_window
        masks = {"full_attention": mask, "sliding_attention": mask.masked_fill(is_far, -1e4)}
    layers = model(
        input_ids=ids, position_ids=position_ids, attention_mask=masks, output_hidden_states=True
    ).hidden_states
    states = layers[-1] if extra_layer is None else torch.cat([layers[-1], layers[extra_layer]], -1)
    return list(states.flatten(0, 1)[places.to(device)].float().split(sizes.tolist()))


def _round_up(number: int, step: int) -> int:
    return -(-number // step) * step
