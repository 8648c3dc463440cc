"""The classes' regular expressions, all searched in one pass. RE2 takes linear time, whatever the pattern."""

from collections.abc import Iterable, Mapping, Sequence

import re2

MOST_BYTES = 2**28  # of the automaton, which grows only as texts need it


def pattern_options() -> re2.Options:
    options = re2.Options()
    options.case_sensitive, options.log_errors, options.max_mem = False, False, MOST_BYTES
    return options


class Patterns:
    def __init__(self, by_class: Mapping[int, Sequence[str]]) -> None:
        self.by_class = by_class
        self._owners = [class_id for class_id, patterns in by_class.items() for _ in patterns]
        self._set = re2.Set.SearchSet(pattern_options())
        for patterns in by_class.values():
            for pattern in patterns:
                self._set.Add(pattern)
        self._set.Compile()

    def classes(self, texts: Iterable[str]) -> set[int]:
        """The ids of those with a pattern that is found in one of the texts."""
        return {
            self._owners[place] for text in texts if self._owners for place in self._set.Match(text) or ()
        }
