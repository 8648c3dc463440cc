"""A model folder's weights, by the part of the model that they belong to."""

from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from safetensors.torch import load_file, save
from torch import Tensor

from intently_models.artifact.folder import WEIGHTS
from intently_models.artifact.manifest import WeightPart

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
    named = {
        f"{part}.{name}": one.cpu().contiguous() for part, own in weights.items() for name, one in own.items()
    }
    (folder / WEIGHTS).write_bytes(save(named))
