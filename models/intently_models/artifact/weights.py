"""A model folder's weights, by the part of the model that they belong to."""

from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from safetensors.torch import load_file, save
from torch import Tensor

from intently_models.artifact.folder import WEIGHTS
from intently_models.artifact.manifest import HEADS, WeightPart

Weights = Mapping[WeightPart, Mapping[str, Tensor]]


def read_weights(folder: Path) -> Weights:
    stored = load_file(folder / WEIGHTS)
    return {
        part: {
            name.removeprefix(f"{part}."): one for name, one in stored.items() if name.startswith(f"{part}.")
        }
        for part in get_args(WeightPart)
    }


def write_weights(folder: Path, weights: Weights) -> None:
    """The small networks' matrices are stored in half precision. An encoder's update is rounded already."""
    named = {
        f"{part}.{name}": (one.half() if part in HEADS and one.ndim > 1 else one).cpu().contiguous()
        for part, own in weights.items()
        for name, one in own.items()
    }
    (folder / WEIGHTS).write_bytes(save(named))
