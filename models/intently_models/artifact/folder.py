"""Model folders: finding, reading, hashing, and moving them about as archives."""

import hashlib
import io
import json
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import get_args

import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from intently_models.artifact.manifest import FORMAT_VERSION, EncoderFile, Manifest
from intently_models.artifact.upgrade import EARLIER_BUILT_INS, earlier_built_in, short_name, upgraded
from intently_models.errors import ModelError

DEFAULT_MODEL = "fast"
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
KNOWLEDGE_NAMES = "knowledge.json"
KNOWLEDGE_VECTORS = "knowledge.safetensors"
BUNDLED_ENCODER = "encoder"
BUNDLED_MATCHER_ENCODER = "matcher_encoder"
MODEL_FILES = (
    MANIFEST,
    WEIGHTS,
    KNOWLEDGE_NAMES,
    KNOWLEDGE_VECTORS,
    *(
        f"{top}/{name}"
        for top in (BUNDLED_ENCODER, BUNDLED_MATCHER_ENCODER)
        for name in get_args(EncoderFile)
    ),
)
MODEL_CARD = "README.md"
MAX_UNPACKED_BYTES = 1024**3


def built_in_models() -> dict[str, Path]:
    manifests = sorted(Path(__file__).parents[1].glob(f"weights/*/{MANIFEST}"))
    return {manifest.parent.name: manifest.parent for manifest in manifests}


def find_model(name_or_dir: str) -> Path:
    """A built-in model by its short name or its id, else a folder."""
    built_in = built_in_models()
    for name, folder in built_in.items():
        if name_or_dir in (name, read_manifest(folder).name):
            return folder
    if (Path(name_or_dir) / MANIFEST).is_file():
        return Path(name_or_dir)
    raise ModelError(
        retirement_notice(name_or_dir)
        or f"{name_or_dir!r} is neither a built-in model ({', '.join(built_in)}) nor a folder with a "
        f"{MANIFEST}."
    )


def successor(model_id: str) -> str | None:
    """The id that has taken the place of an earlier release's built-in model."""
    if model_id not in EARLIER_BUILT_INS:
        return None
    return read_manifest(built_in_models()[short_name(model_id)]).name


def retirement_notice(model_id: str) -> str | None:
    current = successor(model_id)
    return current and f"{model_id} was a built-in model of an earlier release. Use its successor, {current}."


def read_manifest(folder: Path) -> Manifest:
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ModelError(f"The model's {MANIFEST} cannot be read: {error}") from error
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ModelError(
            f"The model has format {version}, from a newer release of Intently. "
            f"This release reads formats up to {FORMAT_VERSION}: upgrade it."
        )
    try:
        is_earlier = isinstance(version, int) and version < FORMAT_VERSION
        return Manifest.model_validate(upgraded(fields, default_manifest) if is_earlier else fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ModelError(f"The model's {MANIFEST} is wrong at {place!r}: {first['msg']}.") from error


def default_manifest() -> Manifest:
    return read_manifest(built_in_models()[DEFAULT_MODEL])


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(folder: Path) -> str:
    """A hash of everything in the folder that can change an answer."""
    hashes = [f"{name} {file_hash(folder / name)}" for name in MODEL_FILES if (folder / name).is_file()]
    return hashlib.sha256("\n".join(hashes).encode()).hexdigest()


def pack(folder: Path) -> bytes:
    """A ZIP of the folder. The same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in (*MODEL_FILES, MODEL_CARD):
            if (folder / name).is_file():
                archive.writestr(zipfile.ZipInfo(name), (folder / name).read_bytes())
    return buffer.getvalue()


def extract(archive: bytes, into: Path) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as source:
            for name, entry in _model_entries(source).items():
                (into / name).parent.mkdir(parents=True, exist_ok=True)
                (into / name).write_bytes(source.read(entry))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise ModelError(f"The model is not a readable ZIP archive: {error}") from error


def unpack(archive: bytes, into: Path) -> None:
    """Write a ZIP's model into a folder, and check what can be checked without building the networks.

    An earlier release's built-in model gives its successor.
    """
    extract(archive, into)
    if earlier := earlier_built_in(fingerprint(into)):
        for name in MODEL_FILES:
            (into / name).unlink(missing_ok=True)
        extract(pack(built_in_models()[short_name(earlier)]), into)
    if read_manifest(into).head is None:
        raise ModelError("The model has no head: its training did not finish.")
    if not (into / WEIGHTS).is_file():
        raise ModelError(f"The model has no {WEIGHTS}.")
    for path in into.rglob("*.safetensors"):
        _check_finite(path)


def _model_entries(source: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """The entries by their place in a model folder, which a person's ZIP may have put under a top folder."""
    entries = {
        PurePosixPath(entry.filename): entry
        for entry in source.infolist()
        if not entry.is_dir() and not entry.filename.startswith("__MACOSX/")
    }
    if (size := sum(entry.file_size for entry in entries.values())) > MAX_UNPACKED_BYTES:
        raise ModelError(f"The model unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}.")
    top = next((path.parent for path in entries if path.name == MANIFEST), None)
    if top is None:
        raise ModelError(f"The archive holds no {MANIFEST}. Send a ZIP of a model folder.")
    allowed = {top / name: name for name in (*MODEL_FILES, MODEL_CARD)}
    for path in entries:
        if path not in allowed and path.name != ".DS_Store":
            raise ModelError(f"The archive holds {str(path)!r}, which is no part of a model. Remove it.")
    return {allowed[path]: entry for path, entry in entries.items() if path in allowed}


def _check_finite(path: Path) -> None:
    try:
        with safe_open(path, "numpy") as tensors:
            for name in tensors.keys():  # noqa: SIM118 (it is no dict)
                if not np.isfinite(tensors.get_tensor(name)).all():
                    raise ModelError(f"The tensor {name!r} in {path.name} holds NaN or infinite values.")
    except (SafetensorError, TypeError) as error:
        raise ModelError(f"{path.name} is not a readable safetensors file: {error}") from error
