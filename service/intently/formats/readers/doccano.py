"""doccano's JSON Lines: `{text, label: [NAME, …]}`. An empty list is a text that nobody has labelled yet."""

from intently.formats.entries import Entries
from intently.formats.input_file import InputFile
from intently.formats.parsing.json_values import as_object, example_texts, scalar
from intently.formats.readers import prodigy
from intently.formats.readers.json_rows import row_text
from intently.formats.tables.examples import labelled

LABEL_KEYS = ("label", "cats")  # the second in a project of intents and slots


def claims(file: InputFile) -> bool:
    first = file.json.first_row
    if not isinstance(first, dict) or file.options.label_column or "label_text" in first:
        return False
    return any(isinstance(first.get(key), list) for key in LABEL_KEYS) and not prodigy.claims(file)


def read(file: InputFile) -> Entries:
    for where, value in file.json.rows:
        row = as_object(where, value)
        key = "cats" if "cats" in row else "label"
        if isinstance(row.get(key), list):
            labels = [label for _, label in example_texts(where, row, key)]
        else:
            labels = [scalar(where, row, key)]
        older = {"text": row["data"]} if "data" in row else {}
        yield labelled(where, row_text(where, older | row, file.options), labels, file.options)
