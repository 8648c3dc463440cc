"""A server gives back the memory that a large request has freed.

Left alone, glibc lets each thread keep twice the largest block that was ever freed, up to 64 MB, where even
`malloc_trim` does not reach.
"""

import ctypes
import sys

from intently.settings import MEGABYTE

RETURN_SECONDS = 10
_LARGE_BLOCK = 4 * MEGABYTE  # more than a query needs, so that queries go on reusing their pages
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_little_free_memory() -> None:
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        set_option(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
        set_option(_M_TRIM_THRESHOLD, 2 * _LARGE_BLOCK)
