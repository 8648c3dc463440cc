"""What the process may use of the machine, and what it gives back."""

import ctypes
import math
import os
import sys
from contextlib import suppress
from pathlib import Path

from intently.settings import MEGABYTE

OPEN_FILES = 16_384
RETURN_SECONDS = 10  # how often a server gives back what it has freed
_LARGE_BLOCK = 4 * MEGABYTE  # more than a query needs, so that queries go on reusing their pages
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def usable_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """By affinity and by a container's quota, both of which os.cpu_count() ignores."""
    cpus = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # versions 2 and 1
        with suppress(OSError, ValueError):  # no such file, or "max" for no quota
            quota, period = (int(word) for name in files for word in (cgroup / name).read_text().split())
            if quota > 0:
                return min(cpus, math.ceil(quota / period))
    return cpus


def allow_many_connections() -> None:
    """The usual limit of 1,024 open files would drop connections long before the queue is full."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        if 0 <= soft < wanted:
            with suppress(OSError, ValueError):  # macOS has a ceiling below its hard limit
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def return_free_memory() -> None:
    """glibc keeps what a dropped model or index has freed, unless it is asked."""
    _call_glibc("malloc_trim", 0)


def keep_little_free_memory() -> None:
    """Or each thread keeps twice the largest block ever freed, up to 64 MB, beyond `malloc_trim`'s reach."""
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, _LARGE_BLOCK)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 2 * _LARGE_BLOCK)


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
