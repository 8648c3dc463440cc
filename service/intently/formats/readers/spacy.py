"""spaCy's text categories: `{text, cats: {NAME: 1.0, OTHER: 0.0}}`, or the pair `[text, {cats}]`."""

from typing import Any

from intently.formats.entries import Entries, ExampleEntry
from intently.formats.errors import FileError, quoted
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import as_object
from intently.formats.readers.json_rows import row_text
from intently.formats.tables.examples import labelled

APPLIES = 0.5


def claims(file: InputFile) -> bool:
    first = _unpaired(file.json.first_row)
    is_wanted = file.options.label_column in (None, "cats")
    return is_wanted and isinstance(first, dict) and isinstance(first.get("cats"), dict)


def read(file: InputFile) -> Entries:
    rows = [(where, as_object(where, _unpaired(value))) for where, value in file.json.rows]
    scores = [_scores(where, as_object(where, row.get("cats") or {})) for where, row in rows]
    categories = {name for own in scores for name in own}
    for (where, row), own in zip(rows, scores, strict=True):
        text, labels = row_text(where, row, file.options), [name for name in own if own[name] >= APPLIES]
        # To spaCy, a category that a row leaves out is unknown, and not false.
        if own and not labels and len(own) == len(categories):
            yield ExampleEntry(where, text, None)
        else:
            yield labelled(where, text, labels, file.options)


def _scores(where: str, cats: dict[str, Any]) -> dict[str, float]:
    scores: dict[str, float] = {}
    for name, score in cats.items():
        try:
            scores |= {} if score is None else {name: float(score)}
        except (ValueError, TypeError, OverflowError):
            problem = f"the category {quoted(name)} must be 1.0 or 0.0, not {quoted(score)}."
            raise FileError(where, problem) from None
    return scores


def _unpaired(row: Any) -> Any:
    is_pair = isinstance(row, list) and len(row) == 2 and isinstance(row[1], dict)
    return {"text": row[0], **row[1]} if is_pair else row
