from collections import Counter

from intently.formats.errors import check_count, check_size
from intently.formats.options import ReadLimits


class Budget:
    """What parsing has cost so far, over all the files of one import."""

    def __init__(self, limits: ReadLimits) -> None:
        self.limits = limits
        self._spent: Counter[str] = Counter()
        self._unpacked = 0
        self.child_process_seconds = 0.0

    def spend(self, where: str, count: int, limit: int, what: str) -> None:
        """Hold a file to a limit, and the files of a ZIP together to twice that."""
        check_count(where, count, limit, what, self.limits)
        self._spent[what] += count
        check_count("", self._spent[what], 2 * limit, f"{what} in all", self.limits)

    def unpack(self, size: int) -> None:
        self._unpacked += size
        check_size(self._unpacked, self.limits.unpacked_bytes, "unpacked, the file")
