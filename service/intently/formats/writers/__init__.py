"""One file for each format that a project can be exported in."""

from collections.abc import Callable
from dataclasses import dataclass

from intently.formats.dataset import Dataset
from intently.formats.options import ExportFormat
from intently.formats.writers.csv_table import write_csv
from intently.formats.writers.full_json import write_full_json
from intently.formats.writers.jsonl import write_jsonl
from intently.formats.writers.rasa_yaml import write_rasa_yaml


@dataclass(frozen=True)
class FormatWriter:
    write: Callable[[Dataset], str]
    media_type: str
    suffix: str


WRITERS: dict[ExportFormat, FormatWriter] = {
    "jsonl": FormatWriter(write_jsonl, "application/x-ndjson", ".jsonl"),
    "csv": FormatWriter(write_csv, "text/csv; charset=utf-8", ".csv"),
    "rasa": FormatWriter(write_rasa_yaml, "application/yaml", ".yml"),
    "json": FormatWriter(write_full_json, "application/json", ".json"),
}


def write_dataset(dataset: Dataset, format: ExportFormat) -> bytes:
    return WRITERS[format].write(dataset).encode()
