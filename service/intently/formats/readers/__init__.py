"""One file for each format. Its `claims` says whether a file is in it, and its `read` yields the entries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

from intently.formats.entries import Entries
from intently.formats.input_file import InputFile
from intently.formats.options import ImportFormat
from intently.formats.readers import (
    clu,
    delimited_table,
    dialogflow,
    full_json,
    json_rows,
    lex,
    luis,
    rasa_json,
    rasa_project,
    rasa_yaml,
    watson,
    workbook,
)
from intently.formats.syntax import Syntax


@dataclass(frozen=True)
class FormatReader:
    format: ImportFormat
    syntax: Syntax
    # It is asked only about files of its syntax. With None, it takes those that no other reader claims.
    claims: Callable[[InputFile], bool] | None
    read: Callable[[InputFile], Entries]
    # Other values of the option `format` that it answers to.
    aliases: tuple[ImportFormat, ...] = ()

    def accepts(self, format: ImportFormat) -> bool:
        is_any_json = self.syntax == "json" and format in ("json", "jsonl")
        return is_any_json or format in (self.format, *self.aliases)


READERS = [
    FormatReader("xlsx", "zip", workbook.claims, workbook.read, get_args(ImportFormat)),
    FormatReader("lex", "zip", lex.claims, lex.read),
    FormatReader("dialogflow", "zip", dialogflow.claims, dialogflow.read),
    FormatReader("rasa", "zip", rasa_project.claims, rasa_project.read, ("rasa_json", "json")),
    FormatReader("rasa", "yaml", None, rasa_yaml.read),
    FormatReader("json", "json", full_json.claims, full_json.read),
    FormatReader("rasa_json", "json", rasa_json.claims, rasa_json.read, ("rasa",)),
    FormatReader("clu", "json", clu.claims, clu.read),
    FormatReader("luis", "json", luis.claims, luis.read),
    FormatReader("watson", "json", watson.claims, watson.read),
    FormatReader("dialogflow", "json", dialogflow.claims_intent, dialogflow.read_intent),
    FormatReader("clu", "json", clu.claims_utterances, clu.read_utterances, ("luis",)),
    FormatReader("json", "json", None, json_rows.read),
    FormatReader("csv", "lines", None, delimited_table.read, ("tsv", "watson_csv")),
]
