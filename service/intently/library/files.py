"""A classifier's contents, from a file and to one."""

import shutil
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from intently.formats import WRITERS, Dataset, ReadLimits, ReadOptions, pack_path, read_dataset, write_dataset
from intently.formats.errors import FileError
from intently.settings import Settings


def read_file(path: Path, options: ReadOptions | None, settings: Settings) -> Dataset:
    """The limits grow with the file: all that was saved can be loaded, yet a small ZIP cannot fill memory."""
    limits, size = ReadLimits.from_settings(settings), path.stat().st_size if path.is_file() else 0
    grown = ("packed_bytes", "examples", "classes", "examples_per_class")
    limits = replace(limits, **{name: max(size, getattr(limits, name)) for name in grown})
    dataset = read_dataset(pack_path(path, limits), options, limits)
    if dataset.skipped:
        first, count = dataset.skipped[0], len(dataset.skipped)
        warnings.warn(f"{path}: {count:,} skipped, from {first.where} on: {first.why}.", stacklevel=3)
    return dataset


def write_file(path: Path, dataset: Dataset) -> None:
    """The old file stays whole until the new one is."""
    suffix = path.suffix.lower().replace(".yaml", ".yml")
    formats = {writer.suffix: name for name, writer in WRITERS.items()}
    target = path.resolve()
    try:
        with TemporaryDirectory(prefix=".intently-", dir=target.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.write_bytes(write_dataset(dataset, formats.get(suffix, "json")))
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise FileError(str(path), f"it cannot be written ({error.strerror}).") from error
