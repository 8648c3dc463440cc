"""Cells that hold several labels: `["a", "b"]`, or `a; b`."""

import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from intently.formats.errors import quoted
from intently.formats.tables.columns import header_key
from intently.text import is_blank

SEPARATORS = "|;,"
PLURAL_HEADERS = {"labels", "intents", "tags", "categories", "classes", "topics", "targets"}
# As pandas saves a list.
PYTHON_LIST = re.compile(r"\[\s*'[^'\\]*'(?:\s*,\s*'[^'\\]*')*+\s*\]")


@dataclass(frozen=True)
class LabelLists:
    """How to split the cells of one column."""

    has_lists: bool = False
    separator: str | None = None
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, header: str, sample: list[str], separator: str | None) -> Self:
        """Only a header in the plural, a column of lists, or the option makes a cell several labels."""
        if separator:
            return cls() if separator == "none" else cls(True, separator)
        key = header_key(header)
        cells = {cell.strip() for cell in sample if _as_list(cell) is None}
        found = next((one for one in SEPARATORS if _separates(one, cells, key == "labels")), None)
        if key in PLURAL_HEADERS:
            split = f"The labels were split at {found!r}. The option label_separator=none keeps them whole."
            return cls(True, found, (split,) if found else ())
        if any(sample) and not cells - {""}:
            return cls(True)
        if found:
            example = quoted(min(cell for cell in cells if found in cell))
            return cls(warnings=(f"{example} is one class. The option label_separator would split it.",))
        return cls()

    def split(self, cell: str) -> list[str]:
        if not self.has_lists:
            return [cell]
        labels = _as_list(cell)
        if labels is None:
            labels = cell.split(self.separator) if self.separator else [cell]
        return [label.strip() for label in labels if not is_blank(label)]


def _separates(separator: str, cells: set[str], is_expected: bool) -> bool:
    """A name such as `Billing, invoices and tax` holds a comma too, but its parts stand nowhere else."""
    lists = [[part.strip() for part in cell.split(separator)] for cell in cells]
    parts = {part for labels in lists if len(labels) > 1 for part in labels if part}
    counts = Counter(part for labels in lists for part in set(labels))
    is_usual = is_expected and (separator != "," or not any(" " in part for part in parts))
    return bool(parts) and (is_usual or any(counts[part] > 1 for part in parts))


def _as_list(cell: str) -> list[str] | None:
    cell = cell.strip()
    if PYTHON_LIST.fullmatch(cell):
        return cell.split("'")[1::2]
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            values = json.loads(cell)
            if all(isinstance(value, str | int) for value in values):
                return [str(value) for value in values]
    return None
