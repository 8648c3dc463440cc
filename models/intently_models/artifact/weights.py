"""A model folder's weights. It may leave out the parts that a built-in model holds, and name that model."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import get_args

from safetensors.torch import load_file, save
from torch import Tensor, equal

from intently_models.artifact.folder import WEIGHTS, built_in_models, read_manifest, write_manifest
from intently_models.artifact.manifest import WeightPart
from intently_models.errors import ModelError

Weights = Mapping[WeightPart, Mapping[str, Tensor]]


def read_weights(folder: Path) -> Weights:
    stored = load_file(folder / WEIGHTS)
    parts = {
        part: {
            name.removeprefix(f"{part}."): one for name, one in stored.items() if name.startswith(f"{part}.")
        }
        for part in get_args(WeightPart)
    }
    shared = read_manifest(folder).shared_weights
    holders = {model_id: read_weights(_built_in(model_id)) for model_id in set(shared.values())}
    return {**parts, **{part: holders[model_id][part] for part, model_id in shared.items()}}


def write_weights(folder: Path, weights: Weights) -> None:
    named = {
        f"{part}.{name}": one.cpu().contiguous() for part, own in weights.items() for name, one in own.items()
    }
    (folder / WEIGHTS).write_bytes(save(named))


def share_weights(folder: Path, sources: Iterable[Path]) -> None:
    """Leave out each part that a built-in model among the sources holds too."""
    weights, shared = read_weights(folder), {}
    for source in sources:
        if any(map(source.samefile, built_in_models().values())) and not source.samefile(folder):
            for part, theirs in read_weights(source).items():
                own = weights[part]
                if (
                    own
                    and own.keys() == theirs.keys()
                    and all(equal(own[name], theirs[name]) for name in own)
                ):
                    shared[part] = read_manifest(source).name
    write_weights(folder, {part: own for part, own in weights.items() if part not in shared})
    write_manifest(folder, read_manifest(folder).model_copy(update={"shared_weights": shared}))


def _built_in(model_id: str) -> Path:
    for folder in built_in_models().values():
        if read_manifest(folder).name == model_id:
            return folder
    raise ModelError(
        f"The model takes weights from {model_id!r}, which is no built-in model of this release."
    )
