import csv
import io
import json

from intently.formats.dataset import Dataset
from intently.formats.parsing.delimited import FORMULA
from intently.formats.tables.examples import EMPTY_CLASS, KIND, OUT_OF_SCOPE


def write_csv(dataset: Dataset) -> str:
    empty = [entry.name for entry in dataset.classes if not entry.examples]
    if dataset.multi_label:
        header = ["text", "labels", KIND]
        rows = [[text, _json_list(labels), ""] for text, labels in dataset.multi_label_rows()]
        rows += [["", _json_list([name]), EMPTY_CLASS] for name in empty]
    else:
        header = ["text", "label", KIND]
        rows = [[text, label or "", "" if label else OUT_OF_SCOPE] for text, label in dataset.rows()]
        rows += [["", name, EMPTY_CLASS] for name in empty]
    width = 3 if any(row[2] or row[:2] == header[:2] for row in rows) else 2
    file = io.StringIO()
    # Excel reads a file as UTF-8 only after a BOM.
    file.write("\ufeff" + ",".join(header[:width]) + "\r\n")
    # Quotes keep `a;=1+1` one cell for a spreadsheet that splits on semicolons too.
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(
        ["'" + cell if FORMULA.match(cell) else cell for cell in row[:width]] for row in rows
    )
    return file.getvalue()


def _json_list(labels: list[str]) -> str:
    """No separator would do, since a name may hold any character."""
    return json.dumps(labels, ensure_ascii=False)
