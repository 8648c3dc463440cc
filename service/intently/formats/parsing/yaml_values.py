"""YAML as plain dictionaries, lists and strings, built from the parser's events under the limits.

No tag is honoured and no scalar is converted, so `no` and `007` stay what was typed.
"""

from collections.abc import Iterator
from typing import Any

import yaml

from intently.formats.errors import FileError, place, quoted
from intently.formats.parsing.budget import Budget
from intently.settings import MEGABYTE

MAX_DEPTH = 64
# YAML 1.1 ends a line at these, and no editor does. The parser sees private characters in their place.
UNICODE_BREAKS = "\x85\u2028\u2029"
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class YamlText(str):
    """A scalar, with the line on which its content starts."""

    __slots__ = ("is_folded", "line")
    line: int
    # It stands unquoted on several lines, which YAML joins with spaces.
    is_folded: bool


def unfolded(name: str, text: str) -> str:
    """YAML takes a list's item that is indented too far for more of the text above it."""
    if isinstance(text, YamlText) and text.is_folded and " - " in text:
        raise FileError(
            place(name, f"line {text.line}"),
            f"the lines from here on run together as one text, {quoted(text)}. Indent every '- ' line "
            "alike, and in Rasa's files put them under 'examples: |'.",
            code="bad_indentation",
        )
    return str(text)


def parse_yaml(name: str, text: str, budget: Budget) -> list[Any]:
    """The file's documents."""
    budget.spend(name, text.count("\n"), budget.limits.values, "lines")
    try:
        return list(_YamlBuilder(name, text, budget).documents())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = " ".join(filter(None, (error.problem, error.context)))
        if error.context_mark and error.context_mark.line + 1 != line:
            problem += f" from line {error.context_mark.line + 1}"
        raise FileError(
            place(name, f"line {line}"),
            f"this is not valid YAML ({problem}). Check the quotes, and indent with plain spaces.",
            code="bad_yaml",
        ) from None
    except (yaml.YAMLError, ValueError):
        forbidden = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, forbidden.start() if forbidden else 0) + 1
        problem = "YAML allows no control characters. Remove them."
        raise FileError(place(name, f"line {line}"), problem, code="bad_yaml") from None


class _YamlBuilder:
    def __init__(self, name: str, text: str, budget: Budget) -> None:
        self._name = name
        self._budget = budget
        self._max_values = budget.limits.values // 2
        self._restored: dict[int, int] = {}
        if any(character in text for character in UNICODE_BREAKS):
            unused = sorted(set(map(chr, range(0x10FF00, 0x10FFFE))).difference(text))
            self._restored = dict(zip(map(ord, unused), map(ord, UNICODE_BREAKS), strict=False))
            text = text.translate({real: private for private, real in self._restored.items()})
        self._events = yaml.parse(text, Loader=LOADER)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        # The size so far with every alias written out. Aliases share their value, but readers walk each.
        self._size = 0
        self._max_size = min(budget.limits.unpacked_bytes, 2 * len(text) + 4 * MEGABYTE)

    def documents(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield self._node(event, 1)
        self._spend()

    def _spend(self) -> None:
        self._budget.spend(self._name, self._values, self._max_values, "YAML values")

    def _node(self, event: Any, depth: int) -> Any:
        self._values += 1
        if self._values > self._max_values:
            self._spend()  # it raises
        if depth > MAX_DEPTH:
            raise self._error(event, f"the YAML is nested more than {MAX_DEPTH} levels deep.")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        start = self._size
        self._size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = YamlText(event.value.translate(self._restored) if self._restored else event.value)
            value.line = _line(event) + (event.style in ("|", ">"))
            last_line = getattr(event.end_mark, "line", 0) + (event.style != ">")
            value.is_folded = event.style in (None, "", ">") and last_line > value.line
            self._size += len(value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._node(child, depth + 1) for child in self._children()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - start
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for event in self._children():
            key, value = self._node(event, depth), self._node(next(self._events), depth)
            if not isinstance(key, str):
                continue
            if key in mapping:
                raise self._error(event, f"the key {quoted(key)} stands twice. Is a '- intent:' missing?")
            mapping[key] = value
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            for key, value in defaults.items() if isinstance(defaults, dict) else ():
                mapping.setdefault(key, value)
        return mapping

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(event, f"the alias {quoted(event.anchor)} is not defined above it.")
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > self._max_size:
            raise self._error(event, "the YAML's aliases expand too far. Write the examples out.", True)
        return value

    def _error(self, event: Any, problem: str, too_large: bool = False) -> FileError:
        return FileError(place(self._name, f"line {_line(event)}"), problem, too_large=too_large)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
