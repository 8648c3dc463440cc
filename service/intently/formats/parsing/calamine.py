"""Workbooks in xls and ods, read by calamine in a process of its own.

calamine has no limits: two cells far apart make it allocate all those between, and abort if it cannot.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

from intently.formats.errors import FileError, check_count, check_size
from intently.formats.parsing.budget import Budget
from intently.formats.parsing.xlsx import MAX_SHEETS, SheetRows
from intently.settings import MEGABYTE

SCRIPT = Path(__file__).with_name("calamine_process.py")
MAX_SECONDS = 60  # for all the workbooks of one import
MIN_MEMORY = 1000 * MEGABYTE


def calamine_sheets(name: str, data: bytes, budget: Budget) -> dict[str, SheetRows]:
    limits = budget.limits
    memory = max(MIN_MEMORY, 5 * limits.unpacked_bytes)
    # Run by its path, so that it starts without importing the service.
    command = [sys.executable, "-P", str(SCRIPT), *map(str, (memory, limits.cells, limits.unpacked_bytes))]
    started = time.monotonic()
    try:
        seconds = MAX_SECONDS - budget.child_process_seconds
        done = subprocess.run(command, input=data, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        problem = f"the workbook takes more than {MAX_SECONDS} seconds to read. Save it as xlsx or CSV."
        raise FileError(name, problem, too_large=True) from None
    budget.child_process_seconds += time.monotonic() - started
    if done.returncode:
        raise FileError(
            name,
            "the workbook is damaged, has a password, or has cells too far apart. Open the .xls or .ods in a "
            "spreadsheet, and save the table alone as xlsx or CSV, with no password.",
            code="damaged_file",
        )
    workbook = json.loads(done.stdout)
    budget.spend(name, workbook["cells"], limits.cells, "cells")
    check_size(workbook["characters"], limits.unpacked_bytes, "the text in the workbook's cells")
    check_count(name, len(workbook["sheets"]), MAX_SHEETS, "sheets", limits)
    return {title: iter(rows) for title, rows in workbook["sheets"].items()}
