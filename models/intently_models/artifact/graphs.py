"""The built-in models' ONNX graphs, traced ahead and without weights, so that serving needs no PyTorch.

They fit any model of the same architecture, such as one that was retrained from a built-in one or from its
predecessor. No other folder's graphs are ever read.
"""

import hashlib
import json
import zipfile
from pathlib import Path

from intently_models.artifact.extra import has_pytorch
from intently_models.artifact.folder import built_in_models, read_manifest
from intently_models.artifact.tensors import read_part

GRAPHS = "graphs.zip"

Graphs = dict[str, bytes]  # by the name of its file in a prepared model


def shipped_graphs(folder: Path) -> Graphs | None:
    key = _key(folder)
    for path in (built_in / GRAPHS for built_in in built_in_models().values()):
        if path.is_file():
            with zipfile.ZipFile(path) as archive:
                if archive.comment == key:
                    return {name: archive.read(name) for name in archive.namelist()}
    return None


def write_graphs(folder: Path, graphs: Graphs) -> None:
    with zipfile.ZipFile(folder / GRAPHS, "w") as archive:
        archive.comment = _key(folder)
        for name, content in graphs.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def can_export(folder: Path) -> bool:
    """With what is installed here."""
    return has_pytorch() or shipped_graphs(folder) is not None


def _key(folder: Path) -> bytes:
    """A hash of all that tracing depends on."""
    encoder = {"files": True, "layers": True}
    architecture = read_manifest(folder).model_dump(
        include={
            "encoder": encoder,
            "matcher_encoder": encoder,
            "matcher": {"name", "options"},
            "tagger": True,
            "topics": True,
        }
    )
    shapes = {name: tensor.shape for name, tensor in read_part(folder, "matcher").items()}
    return hashlib.sha256(json.dumps([architecture, shapes], sort_keys=True).encode()).hexdigest().encode()
