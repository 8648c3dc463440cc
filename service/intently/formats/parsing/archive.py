"""ZIP files, read in memory under the limits."""

import io
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import Any

from intently.formats.errors import FileError, check_count, quoted
from intently.formats.parsing.budget import Budget
from intently.formats.parsing.decoding import decode
from intently.formats.parsing.json_values import JsonStream, as_object
from intently.settings import MEGABYTE

MAX_ENTRIES = 100_000
MAX_DATA_FILES = 10_000  # in a ZIP where each file's format must be found
MAX_PATH_LENGTH = 1000
MAX_PATH_DEPTH = 50
# Text packs to about a tenth of its size. Only filler packs to under a two-hundredth, and a few
# megabytes of it are let through.
MAX_EXPANSION = 200
DATA_SUFFIXES = {
    *(".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet"),
    *(".json", ".jsonl", ".ndjson", ".yml", ".yaml"),
    *(".txt", ".train", ".md", ".lu", ".eml"),
}
CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "Thumbs.db", "desktop.ini"}
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError)


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


class ZipArchive:
    """`paths` holds the files in order, less those that are hidden or left by an operating system."""

    def __init__(self, name: str, data: bytes, budget: Budget, encoding: str | None) -> None:
        self._budget = budget
        self._encoding = encoding
        self.name = name
        self.data = data
        # zipfile builds an object for each entry before they can be counted.
        if data.count(b"PK\x01\x02") > MAX_ENTRIES:
            raise FileError(name, f"the ZIP holds more than {MAX_ENTRIES:,} files.", too_large=True)
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except DAMAGE:
            raise FileError(
                name, "the ZIP or xlsx file is damaged or cut short. Export it again.", code="damaged_file"
            ) from None
        entries = self._zip.infolist()
        budget.unpack(sum(entry.file_size for entry in entries))
        self._entries: dict[PurePosixPath, zipfile.ZipInfo] = {}
        for entry in entries:
            filename = entry.filename.replace("\\", "/")
            if len(filename) > MAX_PATH_LENGTH or filename.count("/") > MAX_PATH_DEPTH:
                raise FileError(name, f"the path {quoted(filename)} is too long. Shorten it.")
            path = PurePosixPath(filename)
            if not filename.endswith("/") and not is_clutter(path):
                if path in self._entries:
                    raise FileError(str(path), "the ZIP holds two files of this name. Pack it again.")
                self._entries[path] = entry
        self.paths = sorted(self._entries, key=lambda path: path.parts)
        data_files = [self._entries[path] for path in self.paths if path.suffix.lower() in DATA_SUFFIXES]
        self._check_filler(data_files, 8 * MEGABYTE)

    def __contains__(self, path: PurePosixPath) -> bool:
        return path in self._entries

    def data_paths(self) -> list[PurePosixPath]:
        """The files that may hold examples, by their suffix."""
        paths = [path for path in self.paths if path.suffix.lower() in DATA_SUFFIXES]
        check_count("", len(paths), MAX_DATA_FILES, "data files", self._budget.limits)
        return paths

    def read(self, path: PurePosixPath) -> bytes:
        return self._unpack(self._entries[path])

    def check_all(self, filler_bytes: int) -> None:
        """Unpack every entry once, for a library that will then read them with no limit of its own."""
        self._check_filler(self._zip.infolist(), filler_bytes)
        for entry in self._zip.infolist():
            self._unpack(entry)

    def text(self, path: PurePosixPath) -> str:
        return decode(str(path), self.read(path), self._encoding)

    def json(self, path: PurePosixPath) -> Any:
        stream = JsonStream(str(path), self.text(path), self._budget)
        values = [value for _, value in stream]
        if not stream.is_list and len(values) != 1:
            raise FileError(str(path), f"expected one JSON value, but found {len(values)}. Export it again.")
        return values if stream.is_list else values[0]

    def json_object(self, path: PurePosixPath) -> dict[str, Any]:
        return as_object(str(path), self.json(path))

    def _check_filler(self, entries: list[zipfile.ZipInfo], allowed: int) -> None:
        for entry in entries:
            if entry.file_size > MAX_EXPANSION * min(entry.compress_size, len(self.data)):
                allowed -= entry.file_size
            if allowed < 0:
                problem = f"it expands more than {MAX_EXPANSION} times, which examples do not."
                raise FileError(entry.filename, problem, too_large=True)

    def _unpack(self, entry: zipfile.ZipInfo) -> bytes:
        name = entry.filename
        if entry.flag_bits & 1:
            raise FileError(name, "the file is encrypted. Pack it without a password.")
        # zipfile cannot bound what the other methods expand to.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise FileError(name, "its compression is not supported. Pack it as an ordinary (deflate) ZIP.")
        try:
            with self._zip.open(entry) as member:
                # Given no size, zipfile expands the whole stream before it compares it with the stated size.
                return member.read(entry.file_size + 1)
        except DAMAGE:
            raise FileError(
                name, "this part of the file is damaged. Export it again.", code="damaged_file"
            ) from None


def is_clutter(path: PurePosixPath) -> bool:
    # A Dialogflow intent may be called `.help`, so a leading dot alone does not hide its file.
    hidden = any(part.startswith(".") and part != ".." for part in path.parent.parts)
    if path.parent.name.lower() != "intents" or path.suffix != ".json":
        hidden = hidden or path.name.startswith(".")
    return hidden or path.name.startswith(("._", "~$")) or not CLUTTER.isdisjoint(path.parts)
