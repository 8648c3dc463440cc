from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from intently.formats.errors import place
from intently.formats.options import ReadLimits, ReadOptions
from intently.formats.parsing.archive import ZipArchive
from intently.formats.parsing.budget import Budget
from intently.formats.parsing.decoding import decode
from intently.formats.parsing.delimited import LINE
from intently.formats.parsing.json_file import JsonFile
from intently.formats.parsing.yaml_values import parse_yaml


@dataclass
class InputFile:
    """What readers are given. It is parsed on demand and once, so asking every reader costs little."""

    name: str  # its path in a ZIP, and empty outside one
    data: bytes
    options: ReadOptions
    budget: Budget

    @property
    def limits(self) -> ReadLimits:
        return self.budget.limits

    @cached_property
    def text(self) -> str:
        return decode(self.name, self.data, self.options.encoding)

    @cached_property
    def json(self) -> JsonFile:
        return JsonFile(self.name, self.text, self.budget)

    @cached_property
    def yaml_documents(self) -> list[Any]:
        return parse_yaml(self.name, self.text, self.budget)

    @cached_property
    def yaml(self) -> list[dict[str, Any]]:
        """The documents that are mappings."""
        return [document for document in self.yaml_documents if isinstance(document, dict)]

    @cached_property
    def archive(self) -> ZipArchive:
        return ZipArchive(self.name, self.data, self.budget, self.options.encoding)

    def count_lines(self) -> None:
        count = max(self.text.count("\n"), self.text.count("\r"))
        self.budget.spend(self.name, count, self.limits.values, "lines")

    def lines(self) -> Iterator[tuple[str, str]]:
        """The lines that are not blank, trimmed, each after its place."""
        self.count_lines()
        for number, match in enumerate(LINE.finditer(self.text), 1):
            # A BOM stands inside files that were joined.
            if line := match[0].lstrip("\ufeff").strip():
                yield place(self.name, f"line {number}"), line

    def member(self, path: PurePosixPath) -> "InputFile":
        return InputFile(str(path), self.archive.read(path), self.options, self.budget)
