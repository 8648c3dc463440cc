"""A file or a folder on disk, as the bytes that an import takes."""

import io
import os
import zipfile
from pathlib import Path, PurePosixPath

from intently.formats.errors import FileError, check_size
from intently.formats.options import ReadLimits
from intently.formats.parsing.archive import DATA_SUFFIXES, is_clutter


def pack_path(path: Path, limits: ReadLimits | None = None) -> bytes:
    """The bytes to import for a path: a file's own, or a ZIP of a folder's data files."""
    limits = limits or ReadLimits()
    try:
        return _pack_folder(path, limits) if path.is_dir() else _read_file(path, limits.packed_bytes)
    except OSError as error:
        raise FileError(str(error.filename or path), f"it cannot be read ({error.strerror}).") from None


def _read_file(path: Path, limit: int) -> bytes:
    with path.open("rb") as file:
        data = file.read(limit + 1)
    check_size(len(data), limit, "the file")
    return data


def _pack_folder(folder: Path, limits: ReadLimits) -> bytes:
    def fail(error: OSError) -> None:
        raise error

    # The folder's own name is kept, since `intents` or `en_US` says what its files are.
    top = folder.resolve().name.lstrip(".")
    packed = io.BytesIO()
    unpacked = 0
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for parent, folders, files in os.walk(folder, onerror=fail):
            folders[:] = sorted(name for name in folders if not is_clutter(PurePosixPath(name)))
            for name in sorted(files):
                file = Path(parent, name)
                inside = PurePosixPath(top, file.relative_to(folder).as_posix())
                if not (file.suffix.lower() in DATA_SUFFIXES or name.isdecimal()) or is_clutter(inside):
                    continue
                data = _read_file(file, limits.unpacked_bytes)
                unpacked += len(data)
                check_size(unpacked, limits.unpacked_bytes, "the folder")
                archive.writestr(os.fsencode(inside).decode(errors="replace"), data)
                check_size(packed.tell(), limits.packed_bytes, "packed, the folder")
    return packed.getvalue()
