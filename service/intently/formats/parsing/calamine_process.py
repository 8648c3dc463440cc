"""The program that `calamine.py` runs: a workbook on standard input, and its cells as JSON on the output."""

import datetime
import io
import json
import sys
from collections.abc import Iterator
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook


def read(data: bytes, max_cells: int, max_characters: int) -> dict[str, Any]:
    """It stops once a count has passed its limit, which the caller then reports."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets: dict[str, list[tuple[int, list[str]]]] = {}
    cells = characters = 0
    for title in workbook.sheet_names:
        sheet = workbook.get_sheet_by_name(title)
        cells += (sheet.total_height + 1) * (sheet.total_width + 1)
        sheets[title] = []
        for row in _rows(sheet) if cells <= max_cells else ():
            sheets[title].append(row)
            if (characters := characters + sum(map(len, row[1]))) > max_characters:
                break
        if cells > max_cells or characters > max_characters:
            return {"cells": cells, "characters": characters, "sheets": {}}
    return {"cells": cells, "characters": characters, "sheets": sheets}


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(value != "" for value in row):
                row[left] = rows[top][left]
    for number, row in enumerate(rows, 1):
        cells = [_shown(value) for value in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return f"{value:.15g}" if isinstance(value, float) else str(value)


if __name__ == "__main__":
    memory, *limits = map(int, sys.argv[1:])
    if sys.platform == "linux":  # elsewhere this limit is not enforced
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        resource.setrlimit(resource.RLIMIT_AS, (memory if hard < 0 else min(memory, hard), hard))
    sys.stdout.buffer.write(json.dumps(read(sys.stdin.buffer.read(), *limits), ensure_ascii=False).encode())
