"""Runs a parser that has no limits of its own in a process that has: one on memory, and one on time."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from intently.formats.errors import FileError
from intently.formats.parsing.budget import Budget
from intently.settings import MEGABYTE

MAX_SECONDS = 60  # for all the files of one import
MIN_MEMORY = 1000 * MEGABYTE

# The parser is run by its path, so that it starts without importing the service.
_PROGRAM = """
import json, runpy, sys
memory, *limits = map(int, sys.argv[2:])
read = runpy.run_path(sys.argv[1])["read"]
if sys.platform == "linux":  # elsewhere this limit is not enforced
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    resource.setrlimit(resource.RLIMIT_AS, (memory if hard < 0 else min(memory, hard), hard))
sys.stdout.buffer.write(json.dumps(read(sys.stdin.buffer.read(), *limits), ensure_ascii=False).encode())
"""


class ParserFailed(Exception):
    def __init__(self, output: bytes) -> None:
        self.is_out_of_memory = b"MemoryError" in output or b"memory allocation" in output


def parse_in_child(parser: str, name: str, data: bytes, budget: Budget, *limits: int) -> Any:
    """What `read(data, *limits)` returns, in the module of this package that `parser` names."""
    memory = max(MIN_MEMORY, 5 * budget.limits.unpacked_bytes)
    path = Path(__file__).with_name(f"{parser}.py")
    command = [sys.executable, "-P", "-c", _PROGRAM, *map(str, (path, memory, *limits))]
    started = time.monotonic()
    try:
        seconds = MAX_SECONDS - budget.child_process_seconds
        done = subprocess.run(command, input=data, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        problem = f"the file takes more than {MAX_SECONDS} seconds to read. Save it as CSV."
        raise FileError(name, problem, too_large=True) from None
    budget.child_process_seconds += time.monotonic() - started
    if done.returncode:
        raise ParserFailed(done.stderr)
    return json.loads(done.stdout)
