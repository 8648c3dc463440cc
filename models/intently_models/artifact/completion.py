"""Making whole a model that 0.5.0 trained on a built-in one, and that left those weights out."""

import io
import json
import zipfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from safetensors.numpy import save

from intently_models.artifact.folder import MANIFEST, WEIGHTS, extract, fingerprint, pack
from intently_models.artifact.tensors import Arrays, read_part, read_tensors
from intently_models.artifact.upgrade import BORROWED, earlier_built_in
from intently_models.errors import ModelError

_WEIGHTS_FOLDER = "intently_models/weights"


def borrows(archive: bytes) -> bool:
    """False also for an archive that cannot be read, which gets its own error when it is used."""
    with suppress(zipfile.BadZipFile, KeyError, ValueError), zipfile.ZipFile(io.BytesIO(archive)) as files:
        return bool(json.loads(files.read(MANIFEST)).get(BORROWED))
    return False


def complete(folder: Path, release: Path) -> bool:
    """`release` is 0.5.0's wheel or checkout. False if the model was whole. 0.5.0 can still open it."""
    fields = _fields(folder)
    if not (borrowed := fields.pop(BORROWED, None)):
        return False
    tensors = dict(read_tensors(folder))
    with TemporaryDirectory(prefix="intently-") as scratch:
        built_in = _built_in_models(release, Path(scratch))
        for part, model_id in borrowed.items():
            own = _part_of(model_id, part, built_in, release)
            tensors |= {f"{part}.{name}": tensor for name, tensor in own.items()}
    # In this order, a run that was cut off can be repeated.
    _replace(folder / WEIGHTS, save(tensors))
    _replace(folder / MANIFEST, json.dumps(fields, indent=1).encode() + b"\n")
    return True


def completed(archive: bytes, release: Path) -> tuple[bytes, str]:
    """The whole archive, and its fingerprint."""
    with TemporaryDirectory(prefix="intently-") as scratch:
        folder = Path(scratch)
        extract(archive, folder)
        return pack(folder) if complete(folder, release) else archive, fingerprint(folder)


def _built_in_models(release: Path, scratch: Path) -> dict[str | None, Path]:
    """By id. They are known by their hashes, so no other weights can pass for them."""
    if zipfile.is_zipfile(release):
        with zipfile.ZipFile(release) as wheel:
            wheel.extractall(scratch, [name for name in wheel.namelist() if _WEIGHTS_FOLDER in name])
        release = scratch
    tops = (release / _WEIGHTS_FOLDER, release / "models" / _WEIGHTS_FOLDER)
    folders = [path.parent for top in tops for path in top.glob(f"*/{MANIFEST}")]
    return {earlier_built_in(fingerprint(folder)): folder for folder in folders}


def _part_of(model_id: str, part: Any, built_in: dict[str | None, Path], release: Path) -> Arrays:
    if model_id not in built_in:
        raise ModelError(
            f"{release} does not hold {model_id}, whose weights the model needs. "
            "Give the wheel of Intently 0.5.0, or the top folder of its checkout."
        )
    if lender := _fields(built_in[model_id]).get(BORROWED, {}).get(part):
        return _part_of(lender, part, built_in, release)
    return read_part(built_in[model_id], part)


def _fields(folder: Path) -> dict[str, Any]:
    try:
        fields = dict(json.loads((folder / MANIFEST).read_bytes()))
        return fields | {BORROWED: dict(fields.get(BORROWED) or {})}
    except (OSError, ValueError, TypeError) as error:
        raise ModelError(f"{folder} is no model folder: its {MANIFEST} cannot be read ({error}).") from error


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content)
    draft.replace(path)
