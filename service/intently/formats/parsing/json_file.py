from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from intently.formats.errors import UnrelatedFileError
from intently.formats.parsing.budget import Budget
from intently.formats.parsing.json_values import JsonStream, items

# Keys under which a list of rows is often kept, as in the body of `POST /evaluate`.
WRAPPERS = ("examples", "items", "data", "rows", "intents", "results")


class JsonFile:
    """JSON seen in two ways: as one `document`, which is empty if it is not one object, and as `rows`.

    Only its start is parsed until `rows` is iterated, which can be done once.
    """

    def __init__(self, name: str, text: str, budget: Budget) -> None:
        stream = JsonStream(name, text, budget)
        values = iter(stream)
        head = list(islice(values, 2))
        if not head:
            raise UnrelatedFileError(name, "the file holds no examples.")
        first = head[0][1]
        is_document = isinstance(first, dict) and len(head) == 1 and not stream.is_list
        self.document: dict[str, Any] = first if is_document else {}
        self.first_row: Any = first
        self.rows: Iterator[tuple[str, Any]] = chain(head, values)
        self.is_lines = not stream.is_list
        if key := _wrapper(self.document):
            self.first_row, self.rows, self.is_lines = first[key][0], items(name, first, key), False


def _wrapper(document: dict[str, Any]) -> str | None:
    if document.keys() & {"name", "intent", "label", "text"}:
        return None
    return next((key for key in WRAPPERS if isinstance(document.get(key), list) and document[key]), None)
