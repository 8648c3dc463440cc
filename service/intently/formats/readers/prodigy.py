"""Prodigy's annotations: `{text, label, answer}`, or `{text, options, accept, answer}`."""

import re

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import as_object, example_texts, objects, scalar
from intently.formats.readers.json_rows import row_text
from intently.formats.tables.examples import PRODIGY_ANSWERS, labelled, not_accepted

ANSWER = re.compile(rf'"answer"\s*+:\s*+" *+(?:{"|".join(PRODIGY_ANSWERS)}) *+"', re.IGNORECASE)


def claims(file: InputFile) -> bool:
    first = file.json.first_row
    if not isinstance(first, dict) or not first.keys() & {"text", file.options.text_column}:
        return False
    if "cats" in first or file.options.label_column == "answer":
        return False
    return 2 * len(ANSWER.findall(file.text)) > file.text.count('"answer"')


def read(file: InputFile) -> Entries:
    for where, value in file.json.rows:
        row = as_object(where, value)
        if str(row.get("answer")).strip().lower() != "accept":
            yield Skipped(where, not_accepted(row.get("answer")))
            continue
        key = file.options.label_column or ("accept" if "accept" in row else "label")
        if isinstance(row.get(key), list):
            # An option's id is its label, unless it only numbers it.
            options = (option for _, option in objects(where, row, "options"))
            names = {str(o["id"]): str(o.get("text", o["id"])) for o in options if type(o.get("id")) is int}
            labels = [names.get(label, label) for _, label in example_texts(where, row, key)]
        else:
            labels = [scalar(where, row, key)] if key in row else []
        yield labelled(where, row_text(where, row, file.options), labels, file.options)
