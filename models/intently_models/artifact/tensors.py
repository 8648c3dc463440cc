"""A model's weights as NumPy arrays, under the names that PyTorch gives them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from intently_models.artifact.folder import WEIGHTS
from intently_models.artifact.manifest import WeightPart
from intently_models.errors import ModelError

Arrays = Mapping[str, NDArray[Any]]

_IN_LAYER = re.compile(r"(.*\.layer\.)(\d+)(\..*)")


def read_tensors(folder: Path, prefix: str = "") -> Arrays:
    """Those whose names have the prefix, without it."""
    try:
        with safe_open(folder / WEIGHTS, "numpy") as tensors:
            names = [name for name in tensors.keys() if name.startswith(prefix)]  # noqa: SIM118 (no dict)
            return {name.removeprefix(prefix): tensors.get_tensor(name) for name in names}
    except (OSError, SafetensorError, TypeError) as error:
        raise ModelError(f"The model's {WEIGHTS} cannot be read: {error}") from error


def read_part(folder: Path, part: WeightPart) -> Arrays:
    return read_tensors(folder, f"{part}.")


def read_pretrained(files: Path, layers: Sequence[int] | None) -> Arrays:
    """Of a built-in model's encoder. The layers that it keeps are numbered anew."""
    kept = {}
    for name, tensor in load_file(files / "model.safetensors").items():
        if not (layers and (found := _IN_LAYER.fullmatch(name))):
            kept[name] = tensor
        elif int(found[2]) in layers:
            kept[f"{found[1]}{layers.index(int(found[2]))}{found[3]}"] = tensor
    return kept


def updated(pretrained: Arrays, update: Arrays) -> Arrays:
    """With an update that `weight_updates.compress` made."""

    def part(key: str) -> NDArray[Any]:
        scales = update.get(f"{key}:scale")
        return update[key] if scales is None else update[key] * scales

    trained = dict(pretrained)
    for name in {key.partition(":")[0] for key in update}:
        try:
            factored = f"{name}:left" in update
            change = part(f"{name}:left").T @ part(f"{name}:right") if factored else part(f"{name}:change")
            fits = change.shape == pretrained[name].shape
        except (KeyError, ValueError):
            fits = False
        if not fits:
            raise ModelError(f"The model's update of {name!r} does not fit its encoder.")
        trained[name] = pretrained[name] + change
    return trained
