"""What training changed in an encoder, kept small: a byte a number, or two thin factors."""

from collections.abc import Mapping

import torch
from torch import Tensor

from intently_models.artifact.tensors import Arrays, updated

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
    """By NumPy, so that an export gets the very same weights with PyTorch and without."""
    trained = updated(as_arrays(pretrained), as_arrays(update))
    return {name: torch.as_tensor(array) for name, array in trained.items()}


def as_arrays(tensors: Tensors) -> Arrays:
    return {name: tensor.numpy(force=True) for name, tensor in tensors.items()}


def _in_bytes(key: str, matrix: Tensor) -> dict[str, Tensor]:
    scales = matrix.abs().amax(1, keepdim=True).clamp_min(1e-20) / 127
    return {key: (matrix / scales).round().to(torch.int8).contiguous(), f"{key}:scale": scales}
