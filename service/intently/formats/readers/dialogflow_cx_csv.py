"""Dialogflow CX's CSV of intents. Only an intent's first row has its name and its language."""

import re

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, ExampleEntry, IntentEntry
from intently.formats.errors import FileError
from intently.formats.input_file import InputFile
from intently.formats.languages import choose_languages, other_language
from intently.formats.parsing.delimited import preview_rows
from intently.formats.tables.columns import header_key
from intently.formats.tables.delimited import DELIMITERS, delimited_rows

HEADER = ["intentdisplayname", "language", "phrase"]
ANNOTATION = re.compile(r"\(((?:[^()]++|\([^()]*+\))*+)\)\[\s*+@[^\[\]]*+\]")  # (green)[@sys.color, color]
NEGATIVE_INTENT = "Default Negative Intent"


def claims(file: InputFile) -> bool:
    rows = (row for delimiter in DELIMITERS for row in preview_rows(file.text[:2000], delimiter))
    return file.options.layout == "rows" and any(_is_header(cells) for _, cells in rows)


def read(file: InputFile) -> Entries:
    delimiter, rows = delimited_rows(file)
    phrases, intent, language, is_below_header = [], "", "", False
    for where, cells in rows:
        if _is_header(cells):
            is_below_header = True
        elif "".join(cells).strip() and not is_below_header:
            yield Skipped(where, "it stands above the table")
        elif "".join(cells).strip():
            name, code, *parts = [*cells, "", ""][: max(len(cells), 3)]
            intent, language = name.strip() or intent, code.strip() or language
            if not intent:
                raise FileError(where, "the phrase follows no intent. Name one in the first column.")
            # The phrase comes last, and the comma of an annotation need not be quoted.
            phrases.append((where, intent, language, f"{delimiter} ".join(filter(None, parts))))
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


def _is_header(cells: list[str]) -> bool:
    return [header_key(cell) for cell in cells[:4] if cell] == HEADER
