from dataclasses import dataclass
from typing import Literal, Self

from intently.settings import MEGABYTE, Settings

ImportFormat = Literal[
    "csv",
    "tsv",
    "xlsx",
    "xls",
    "ods",
    "watson_csv",
    "jsonl",
    "json",
    "rasa",
    "rasa_json",
    "dialogflow",
    "watson",
    "luis",
    "clu",
    "lex",
    "dialogflow_cx",
    "rasa_markdown",
    "fasttext",
    "nlpjs",
    "alexa",
    "lu",
    "snips",
    "botpress",
    "tools",
    "parquet",
    "folders",
    "prodigy",
    "spacy",
    "doccano",
    "label_studio",
    "chat",
    "semantic_router",
    "mbox",
    "eml",
]
ExportFormat = Literal["jsonl", "csv", "rasa", "json"]
BlankLabels = Literal["skip", "out_of_scope", "above"]
OutOfScopeLabel = Literal["class", "out_of_scope"]
TableLayout = Literal["rows", "columns"]


@dataclass(frozen=True)
class ReadOptions:
    """Each option settles something that the content can leave open."""

    format: ImportFormat | None = None
    language: str | None = None
    # A column's name, or its number from 1. In JSON rows, a key.
    text_column: str | None = None
    label_column: str | None = None
    header: bool | None = None
    blank_labels: BlankLabels = "skip"
    delimiter: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    layout: TableLayout = "rows"
    label_separator: str | None = None
    subject_column: str | None = None
    out_of_scope_label: OutOfScopeLabel | None = None

    @property
    def names_columns(self) -> bool:
        return bool(self.text_column or self.label_column)

    @property
    def asks_for_json_rows(self) -> bool:
        """Then a JSON file is not taken for the export of a tool whose entries resemble plain rows."""
        return self.format in ("json", "jsonl") or self.names_columns


@dataclass(frozen=True)
class ReadLimits:
    packed_bytes: int = 50 * MEGABYTE
    unpacked_bytes: int = 200 * MEGABYTE
    examples: int = 200_000
    classes: int = 100_000
    examples_per_class: int = 10_000
    text_characters: int = 100_000

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(
            packed_bytes=settings.max_upload_bytes,
            unpacked_bytes=settings.max_unpacked_bytes,
            examples=settings.max_import_examples,
            classes=settings.max_classes,
            examples_per_class=settings.max_class_examples,
            text_characters=settings.max_text_length,
        )

    @property
    def values(self) -> int:
        """The lines or the JSON values in one file: a bound on what parsing it may cost."""
        return max(10 * self.examples, 1_000_000)

    @property
    def cells(self) -> int:
        return 10 * self.values
