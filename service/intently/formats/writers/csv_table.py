import csv
import io
import json
from itertools import compress

from intently.formats.dataset import Dataset
from intently.formats.parsing.delimited import FORMULA
from intently.formats.tables.examples import EMPTY_CLASS, KIND, OUT_OF_SCOPE


def write_csv(dataset: Dataset) -> str:
    own_rows = dataset.classes_without_rows()
    groups = {entry.name: entry.group for entry in dataset.classes if entry.group}
    if dataset.multi_label:
        header = ["text", "labels", KIND, "group"]
        rows = [[text, _json_list(labels), "", ""] for text, labels in dataset.multi_label_rows()]
        rows += [["", _json_list([name]), EMPTY_CLASS, groups.get(name, "")] for name in own_rows]
    else:
        header = ["text", "label", KIND, "group"]
        rows = [
            [text, label or "", "" if label else OUT_OF_SCOPE, groups.get(label or "", "")]
            for text, label in dataset.rows()
        ]
        rows += [["", name, EMPTY_CLASS, groups.get(name, "")] for name in own_rows]
    has_kinds = any(row[2] or row[:2] == header[:2] for row in rows)
    shown = [True, True, has_kinds, bool(groups)]
    file = io.StringIO()
    # Excel reads a file as UTF-8 only after a BOM.
    file.write("\ufeff" + ",".join(compress(header, shown)) + "\r\n")
    # Quotes keep `a;=1+1` one cell for a spreadsheet that splits on semicolons too.
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(
        ["'" + cell if FORMULA.match(cell) else cell for cell in compress(row, shown)] for row in rows
    )
    return file.getvalue()


def _json_list(labels: list[str]) -> str:
    """No separator would do, since a name may hold any character."""
    return json.dumps(labels, ensure_ascii=False)
