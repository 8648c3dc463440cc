"""The cache of models that are ready to serve."""

import json
import shutil
import subprocess
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from intently_models.artifact.extra import INSTALL_EXTRA
from intently_models.artifact.folder import fingerprint, read_manifest
from intently_models.artifact.graphs import can_export
from intently_models.artifact.hub import locate_encoder
from intently_models.errors import ModelError

# Raise it when a change to the export or to `encoding` makes stored encodings unfit for use.
ENCODING_VERSION = 4

ENCODER_GRAPH = "encoder.onnx"
MATCHER_GRAPH = "matcher.onnx"
MATCHER_ENCODER_GRAPH = "matcher_encoder.onnx"
TOKENIZER = "tokenizer.json"
MATCHER_TOKENIZER = "matcher_tokenizer.json"
BACKGROUND = "background.npy"
WIDTHS = "widths.json"
RECEIPT = "receipt.json"


def encodings_key(folder: Path) -> str:
    """The `Runtime.fingerprint` that this model will have."""
    return f"{fingerprint(folder)[:32]}-{ENCODING_VERSION}"


def prepare(
    folder: Path,
    cache_dir: Path,
    encoder_dir: Path | None = None,
    fetch: Callable[[Path], bool] | None = None,
) -> Path:
    """Download and export a model, unless the cache holds it whole. Returns a flat folder of files.

    `fetch` may make that folder, which is named after the key, with an export made elsewhere.
    """
    key = encodings_key(folder)
    prepared = cache_dir / key
    if _is_whole(prepared):
        return prepared
    try:
        cache_dir.mkdir(parents=True, exist_ok=True)
        with FileLock(cache_dir / f"{key}.lock"):
            if not _is_whole(prepared):
                for remains in (prepared, *cache_dir.glob(f"{key}.draft-*")):
                    shutil.rmtree(remains, ignore_errors=True)
                if not (fetch and fetch(prepared)):
                    _export(folder, prepared, encoder_dir)
                write_receipt(prepared, key)
    except OSError as error:
        raise ModelError(
            f"The model cannot be prepared in {cache_dir}: {error}. "
            "Make room there, or set INTENTLY_CACHE_DIR to a folder that can be written."
        ) from error
    return prepared


def write_receipt(prepared: Path, key: str) -> None:
    """Written last: a folder without it was cut off."""
    checksums = {path.name: _checksum(path) for path in prepared.iterdir() if path.name != RECEIPT}
    (prepared / RECEIPT).write_text(json.dumps({"key": key, "checksums": checksums}), encoding="utf-8")


def _is_whole(prepared: Path) -> bool:
    try:
        checksums = json.loads((prepared / RECEIPT).read_bytes())["checksums"]
        return all(_checksum(prepared / name) == expected for name, expected in checksums.items())
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def _export(folder: Path, into: Path, encoder_dir: Path | None) -> None:
    if not can_export(folder):
        raise ModelError(
            f"Exporting this model needs PyTorch. Run `{INSTALL_EXTRA}`. Or run `intently prepare --model` "
            "with it where that is installed, and copy the folder that it prints into INTENTLY_CACHE_DIR "
            f"({into.parent})."
        )
    # Fetched here, where the user sees the download's progress.
    manifest = read_manifest(folder)
    for spec in filter(None, (manifest.encoder, manifest.matcher_encoder)):
        locate_encoder(spec, folder, encoder_dir)
    # The child of a server that was killed goes on writing, so no two children may share a folder.
    with TemporaryDirectory(prefix=f"{into.name}.draft-", dir=into.parent) as scratch:
        draft = Path(scratch, into.name)
        draft.mkdir()
        command = [
            sys.executable,
            "-P",
            "-m",
            "intently_models.onnx.folder",
            str(folder),
            str(draft),
            *([str(encoder_dir)] if encoder_dir else []),
        ]
        child = subprocess.run(command, capture_output=True, text=True, check=False)
        if child.returncode:
            cause = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
            raise ModelError(child.stdout.strip() or f"The model could not be exported: {cause}")
        draft.rename(into)
