"""Parsing JSON under the limits, and taking fields from it with errors that name their place."""

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn

from intently.formats.errors import FileError, place, quoted
from intently.formats.parsing.budget import Budget

# A BOM can stand between the lines of files that were joined.
SPACE = re.compile(r"[\s\ufeff]*")
MAX_LISTS = 100_000


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value; write null")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    for key, value in pairs if len(found) < len(pairs) else ():
        if found[key] != value:
            raise ValueError(f"the key {quoted(key)} stands twice in one object")
    return found


DECODER = json.JSONDecoder(parse_constant=_refuse_constant, object_pairs_hook=_unique_keys)


class JsonStream:
    """The values of a JSON or JSON Lines file, or the items of its top-level list, each with its place.

    They are parsed one at a time, so a limit on rows stops the work as soon as it is passed.
    """

    def __init__(self, name: str, text: str, budget: Budget) -> None:
        budget.spend(name, sum(map(text.count, ",[{")), budget.limits.values, "JSON values")
        self._name = name
        self._text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._position = 0
        self._line = 1
        self.is_list = self._peek() == "["

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        lists = 0
        while character := self._peek():
            if character == "[":
                if (lists := lists + 1) > MAX_LISTS:
                    self._fail(f"more than {MAX_LISTS:,} lists follow one another")
                yield from self._items()
            else:
                yield self._where(), self._value()

    def _items(self) -> Iterator[tuple[str, Any]]:
        self._position += 1
        number = 0
        while self._peek() != "]":
            if number:
                if self._peek() != ",":
                    self._fail("Expecting ',' or ']'")
                self._position += 1
                if self._peek() == "]":
                    self._fail("a comma follows the last item")
            number += 1
            yield f"{self._where()}, item {number}", self._value()
        self._position += 1

    def _value(self) -> Any:
        try:
            value, end = DECODER.raw_decode(self._text, self._position)
        except json.JSONDecodeError as error:
            self._fail(error.msg.removesuffix(" at"), error.pos)
        except RecursionError:
            self._fail("it is nested too deeply")
        except ValueError as error:
            self._fail(str(error).partition(":")[0])
        self._advance(end)
        return value

    def _peek(self) -> str:
        if space := SPACE.match(self._text, self._position):
            self._advance(space.end())
        return self._text[self._position : self._position + 1]

    def _advance(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _where(self) -> str:
        return place(self._name, f"line {self._line}")

    def _fail(self, problem: str, position: int | None = None) -> NoReturn:
        position = self._position if position is None else position
        before = self._text[self._position : position].rstrip()
        if self._text.startswith(("//", "/*", "#"), position):
            problem = "JSON has no comments"
        elif before.endswith(",") and self._text.startswith(("}", "]"), position):
            problem = "a comma follows the last item"
        # In JSON Lines, a row that is cut short is only noticed on the next line.
        start = self._line
        self._advance(position)
        column = position - self._text.rfind("\n", 0, position)
        within = f" The entry starts on line {start}." if start < self._line else ""
        raise FileError(
            f"{self._where()}, column {column}",
            f"this is not valid JSON ({problem}).{within}",
            code="bad_json",
        )


def as_object(where: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise FileError(where, f"expected an object with named fields, but found {_kind(value)}.")
    return value


def items(where: str, parent: dict[str, Any], key: str) -> Iterator[tuple[str, Any]]:
    """The items of a list that may be missing or null, each with its place."""
    values = parent.get(key)
    if values is not None and not isinstance(values, list):
        raise FileError(where, f"{quoted(key)} must be a list, but is {_kind(values)}.")
    for index, value in enumerate(values or []):
        yield place(where, f"{key}[{index}]"), value


def objects(where: str, parent: dict[str, Any], key: str) -> Iterator[tuple[str, dict[str, Any]]]:
    return ((at, as_object(at, value)) for at, value in items(where, parent, key))


def scalar(where: str, parent: dict[str, Any], key: str) -> str:
    """A field as text: a number or a boolean as JSON spells it, and null as nothing."""
    if key not in parent:
        raise FileError(where, f"{quoted(key)} is missing. Add it, or remove the entry.")
    value = parent[key]
    if isinstance(value, dict | list):
        raise FileError(where, f"{quoted(key)} must be one text, but is {_kind(value)}.")
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def example_texts(where: str, parent: dict[str, Any], key: str) -> Iterator[tuple[str, str]]:
    """The texts of a list whose items are texts, or objects with a `text`."""
    for at, value in items(where, parent, key):
        yield at, scalar(at, value if isinstance(value, dict) else {"text": value}, "text")


def _kind(value: Any) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    return "null" if value is None else quoted(value)
