"""One file for each format. Its `claims` says whether a file is in it, and its `read` yields the entries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

from intently.formats.entries import Entries
from intently.formats.input_file import InputFile
from intently.formats.options import ImportFormat
from intently.formats.readers import (
    alexa,
    botpress,
    chat,
    class_folders,
    clu,
    delimited_table,
    dialogflow,
    dialogflow_cx,
    dialogflow_cx_csv,
    doccano,
    fasttext,
    full_json,
    json_rows,
    label_studio,
    lex,
    lu,
    luis,
    nlpjs,
    parquet,
    prodigy,
    rasa_json,
    rasa_markdown,
    rasa_project,
    rasa_yaml,
    semantic_router,
    snips,
    spacy,
    tools,
    unlabelled_mail,
    watson,
    workbook,
)
from intently.formats.syntax import Syntax
from intently.formats.tables.sheets import is_ods, is_xlsx


@dataclass(frozen=True)
class FormatReader:
    format: ImportFormat
    syntax: Syntax
    # It is asked only about files of its syntax. With None, it takes those that no other reader claims.
    claims: Callable[[InputFile], bool] | None
    read: Callable[[InputFile], Entries]
    # Other values of the option `format` that it answers to.
    aliases: tuple[ImportFormat, ...] = ()
    # For a message about a field, which would otherwise not say whose field it is.
    title: str | None = None

    def accepts(self, format: ImportFormat) -> bool:
        is_any_json = self.syntax == "json" and format in ("json", "jsonl")
        return is_any_json or format in (self.format, *self.aliases)


READERS = [
    FormatReader("xlsx", "zip", is_xlsx, workbook.read, get_args(ImportFormat)),
    FormatReader("ods", "zip", is_ods, workbook.read, ("xlsx",)),
    FormatReader("xls", "xls", None, workbook.read, ("xlsx",)),
    FormatReader("parquet", "parquet", None, parquet.read),
    FormatReader("mbox", "mbox", None, unlabelled_mail.read),
    FormatReader("eml", "eml", None, unlabelled_mail.read),
    FormatReader("lex", "zip", lex.claims, lex.read),
    FormatReader("dialogflow", "zip", dialogflow.claims, dialogflow.read),
    FormatReader("dialogflow_cx", "zip", dialogflow_cx.claims, dialogflow_cx.read, ("dialogflow",)),
    FormatReader("botpress", "zip", botpress.claims_bot, botpress.read_bot),
    FormatReader(
        "rasa", "zip", rasa_project.claims, rasa_project.read, ("rasa_json", "rasa_markdown", "json")
    ),
    FormatReader("folders", "zip", class_folders.claims, class_folders.read),
    FormatReader("semantic_router", "yaml", semantic_router.claims_yaml, semantic_router.read_yaml),
    FormatReader("snips", "yaml", snips.claims_yaml, snips.read_yaml),
    FormatReader("rasa", "yaml", None, rasa_yaml.read),
    FormatReader("rasa_markdown", "markdown", rasa_markdown.claims, rasa_markdown.read, ("rasa",)),
    FormatReader("lu", "markdown", None, lu.read),
    FormatReader("json", "json", full_json.claims, full_json.read),
    FormatReader("rasa_json", "json", rasa_json.claims, rasa_json.read, ("rasa",)),
    FormatReader("clu", "json", clu.claims, clu.read, title="a CLU project"),
    FormatReader("luis", "json", luis.claims, luis.read, title="a LUIS app"),
    FormatReader("watson", "json", watson.claims, watson.read, title="a Watson skill"),
    FormatReader("dialogflow", "json", dialogflow.claims_intent, dialogflow.read_intent),
    FormatReader("dialogflow_cx", "json", dialogflow_cx.claims_intents, dialogflow_cx.read_intents),
    FormatReader("alexa", "json", alexa.claims, alexa.read, title="an Alexa interaction model"),
    FormatReader("snips", "json", snips.claims_json, snips.read_json, title="a Snips dataset"),
    FormatReader("nlpjs", "json", nlpjs.claims, nlpjs.read, title="an NLP.js corpus"),
    FormatReader("botpress", "json", botpress.claims, botpress.read, title="Botpress's intents or Q&A"),
    FormatReader("semantic_router", "json", semantic_router.claims_json, semantic_router.read_json),
    FormatReader("prodigy", "json", prodigy.claims, prodigy.read, title="Prodigy's annotations"),
    FormatReader("spacy", "json", spacy.claims, spacy.read, title="spaCy's text categories"),
    FormatReader("doccano", "json", doccano.claims, doccano.read, title="a doccano export"),
    FormatReader(
        "label_studio", "json", label_studio.claims, label_studio.read, title="a Label Studio export"
    ),
    FormatReader("chat", "json", chat.claims, chat.read, title="a list of conversations"),
    FormatReader("tools", "json", tools.claims, tools.read, title="a list of tools"),
    FormatReader("clu", "json", clu.claims_utterances, clu.read_utterances, ("luis",)),
    FormatReader("json", "json", None, json_rows.read),
    FormatReader("fasttext", "lines", fasttext.claims, fasttext.read),
    FormatReader("dialogflow_cx", "lines", dialogflow_cx_csv.claims, dialogflow_cx_csv.read, ("csv", "tsv")),
    FormatReader("csv", "lines", None, delimited_table.read, ("tsv", "watson_csv")),
]
