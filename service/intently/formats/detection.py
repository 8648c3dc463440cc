"""Chooses a file's reader, from its content and the option `format`."""

from collections.abc import Iterator

from intently.formats.errors import FileError
from intently.formats.input_file import InputFile
from intently.formats.readers import READERS, FormatReader
from intently.formats.syntax import Syntax, find_syntax

PACKED = ("zip", "xls", "parquet")


def choose_reader(file: InputFile) -> FormatReader | None:
    """None stands for a ZIP that is no tool's export, whose files are read one by one."""
    asked, syntax = file.options.format, _syntax(file)
    content = None
    for reader in claiming_readers(file, syntax):
        if asked is None or reader.accepts(asked):
            return reader
        content = content or reader.format
    if syntax != "zip":
        problem = f"the option format is {asked}, but the content is {content}. Leave it out."
        raise FileError(file.name, problem, option="format")
    if asked == "lex":
        raise FileError("", "the option format is lex, but the ZIP holds no Lex V2 intent. Leave it out.")
    return None


def claiming_readers(file: InputFile, syntax: Syntax) -> Iterator[FormatReader]:
    readers = [reader for reader in READERS if reader.syntax == syntax]
    claimed = False
    for reader in readers:
        if reader.claims and reader.claims(file):
            claimed = True
            yield reader
    if not claimed:
        yield from (reader for reader in readers if reader.claims is None)


def _syntax(file: InputFile) -> Syntax:
    """A format that is asked for overrules the look of a text."""
    asked, found = file.options.format, find_syntax(file)
    if asked is None or found in PACKED:
        return found
    possible = [reader.syntax for reader in READERS if reader.syntax not in PACKED and reader.accepts(asked)]
    if not possible:
        problem = (
            f"the option format is {asked}, but the file is no ZIP, workbook or Parquet file. Leave it out."
        )
        raise FileError(file.name, problem, option="format")
    return found if found in possible else possible[0]
