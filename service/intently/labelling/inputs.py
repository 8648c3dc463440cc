"""Opens a file of any kind as a table. It is read once to check and count it, and then again to label it."""

import json
from pathlib import Path

from intently.formats import FileError, ReadLimits, ReadOptions
from intently.formats.read import open_file
from intently.formats.syntax import find_syntax
from intently.formats.tables.sheets import is_ods, is_xlsx
from intently.labelling import json_input, mail_input, table_input
from intently.labelling.rows import InputTable

HEAD_BYTES = 2**18


def open_input(path: Path, options: ReadOptions, limits: ReadLimits) -> InputTable:
    """`limits` apply to what has to be read whole: a workbook, a ZIP, and JSON that is not in lines."""
    if path.is_dir():
        return mail_input.folder(path)
    if not path.is_file():
        raise FileError(str(path), "there is no such file." if not path.exists() else "it is no plain file.")
    with path.open("rb") as stream:
        data = stream.read(HEAD_BYTES)
    head = open_file(data, options, limits)
    encoding = options.encoding or json.detect_encoding(data)
    # It may end within a character. Bytes that are no text are reported later, with their line.
    head.text = data.decode(encoding, "replace").removeprefix("\ufeff")
    syntax = find_syntax(head)
    if syntax == "parquet":
        return table_input.parquet(path, head.options)
    if syntax in ("mbox", "eml"):
        return mail_input.mbox(path) if syntax == "mbox" else mail_input.files([path], path.parent)
    if syntax == "json" and json_input.is_lines(head.text):
        return json_input.lines(path, encoding, head.options)
    if syntax not in ("zip", "xls", "json"):
        return table_input.delimited(path, encoding, head.text, head.options)
    with path.open("rb") as stream:
        file = open_file(stream.read(limits.packed_bytes + 1), options, limits)
    if syntax == "json":
        return json_input.document(file)
    if syntax == "zip" and not (is_xlsx(file) or is_ods(file)):
        raise FileError(
            str(path), "it is a ZIP, and no workbook. Unpack it, and name the file or the folder."
        )
    return table_input.workbook(file)
