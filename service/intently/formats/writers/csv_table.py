import csv
import io

from intently.formats.dataset import Dataset
from intently.formats.parsing.delimited import FORMULA
from intently.formats.tables.examples import EMPTY_CLASS, KIND, OUT_OF_SCOPE


def write_csv(dataset: Dataset) -> str:
    rows = [[text, label or "", "" if label else OUT_OF_SCOPE] for text, label in dataset.rows()]
    rows += [["", entry.name, EMPTY_CLASS] for entry in dataset.classes if not entry.examples]
    header = ["text", "label", KIND]
    width = 3 if any(row[2] or row[:2] == header[:2] for row in rows) else 2
    file = io.StringIO()
    # Excel reads a file as UTF-8 only after a BOM.
    file.write("\ufeff" + ",".join(header[:width]) + "\r\n")
    # Quotes keep `a;=1+1` one cell for a spreadsheet that splits on semicolons too.
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(
        ["'" + cell if FORMULA.match(cell) else cell for cell in row[:width]] for row in rows
    )
    return file.getvalue()
