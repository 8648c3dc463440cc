"""Dialogflow CX's CSV of intents. Only an intent's first row has its name and its language."""

import re

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, ExampleEntry, IntentEntry
from intently.formats.errors import FileError
from intently.formats.input_file import InputFile
from intently.formats.languages import choose_languages, other_language
from intently.formats.parsing.delimited import preview_rows
from intently.formats.tables.columns import cell_at, header_key
from intently.formats.tables.delimited import DELIMITERS, delimited_rows

HEADER = ["intentdisplayname", "language", "phrase"]
ANNOTATION = re.compile(r"\(((?:[^()]++|\([^()]*+\))*+)\)\[\s*+@[^\[\]]*+\]")  # (green)[@sys.color, color]
NEGATIVE_INTENT = "Default Negative Intent"


def claims(file: InputFile) -> bool:
    rows = (row for delimiter in DELIMITERS for row in preview_rows(file.text[:2000], delimiter))
    return file.options.layout == "rows" and any(_columns(cells) for _, cells in rows)


def read(file: InputFile) -> Entries:
    delimiter, rows = delimited_rows(file)
    phrases, intent, language = [], "", ""
    columns: list[int] = []
    for where, cells in rows:
        if header := _columns(cells):
            columns, width = header, len(cells)
        elif "".join(cells).strip() and not columns:
            yield Skipped(where, "it stands above the table")
        elif "".join(cells).strip():
            # The comma of an annotation need not be quoted, so the cells that are too many are the phrase's.
            span = slice(columns[2], columns[2] + 1 + max(0, len(cells) - width))
            cells[span] = [f"{delimiter} ".join(filter(None, cells[span]))]
            name, code, phrase = (cell_at(cells, column).strip() for column in columns)
            intent, language = name or intent, code.lower() or language
            if not intent:
                raise FileError(where, "the phrase follows no intent. Name one as its Intent Display Name.")
            phrases.append((where, intent, language, phrase))
    chosen = choose_languages({language for _, _, language, _ in phrases if language}, file.options.language)
    for where, intent, language, phrase in phrases:
        if language and language not in chosen:
            yield Skipped(where, other_language(language))
        elif phrase:
            yield ExampleEntry(
                where, ANNOTATION.sub(r"\1", phrase), None if intent == NEGATIVE_INTENT else intent
            )
        elif intent != NEGATIVE_INTENT:
            yield IntentEntry(where, intent)


def _columns(cells: list[str]) -> list[int]:
    """Those of the name, the language and the phrase, if this row is the header."""
    keys = [header_key(cell) for cell in cells[:20]] if "phrase" in "".join(cells).lower() else []
    return [keys.index(name) for name in HEADER] if set(HEADER).issubset(keys) else []
