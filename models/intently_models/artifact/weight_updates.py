"""What training changed in an encoder, kept small: a byte a number, or two thin factors."""

from collections.abc import Mapping

import torch
from torch import Tensor

from intently_models.errors import ModelError

Tensors = Mapping[str, Tensor]


def compress(trained: Tensors, pretrained: Tensors, rank: int | None = None) -> dict[str, Tensor]:
    update = {}
    for name, weight in trained.items():
        change = weight.cpu() - pretrained[name]
        if not change.any():
            continue
        if change.ndim != 2:
            update[f"{name}:change"] = change
        elif rank is not None and rank < min(change.shape) // 2:
            left, values, right = torch.linalg.svd(change, full_matrices=False)
            update |= _in_bytes(f"{name}:left", left[:, :rank].T * values[:rank, None])
            update |= _in_bytes(f"{name}:right", right[:rank])
        else:
            update |= _in_bytes(f"{name}:change", change)
    return update


def restore(update: Tensors, pretrained: Tensors) -> dict[str, Tensor]:
    def part(key: str) -> Tensor:
        scales = update.get(f"{key}:scale")
        return update[key] if scales is None else update[key] * scales

    trained = dict(pretrained)
    for name in {key.partition(":")[0] for key in update}:
        try:
            factored = f"{name}:left" in update
            change = part(f"{name}:left").T @ part(f"{name}:right") if factored else part(f"{name}:change")
            fits = change.shape == pretrained[name].shape
        except (KeyError, RuntimeError):
            fits = False
        if not fits:
            raise ModelError(f"The model's update of {name!r} does not fit its encoder.")
        trained[name] = pretrained[name] + change
    return trained


def _in_bytes(key: str, matrix: Tensor) -> dict[str, Tensor]:
    scales = matrix.abs().amax(1, keepdim=True).clamp_min(1e-20) / 127
    return {key: (matrix / scales).round().to(torch.int8).contiguous(), f"{key}:scale": scales}
