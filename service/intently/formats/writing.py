from collections.abc import Callable
from dataclasses import dataclass

from intently.formats.dataset import Dataset
from intently.formats.delimited import write_csv
from intently.formats.full_json import write_full_json
from intently.formats.json_rows import write_jsonl
from intently.formats.options import ExportFormat
from intently.formats.rasa_yaml import write_rasa_yaml


@dataclass(frozen=True)
class Writer:
    write: Callable[[Dataset], str]
    media_type: str
    suffix: str


WRITERS: dict[ExportFormat, Writer] = {
    "jsonl": Writer(write_jsonl, "application/x-ndjson", ".jsonl"),
    "csv": Writer(write_csv, "text/csv; charset=utf-8", ".csv"),
    "rasa": Writer(write_rasa_yaml, "application/yaml", ".yml"),
    "json": Writer(write_full_json, "application/json", ".json"),
}


def write_dataset(dataset: Dataset, format: ExportFormat) -> bytes:
    return WRITERS[format].write(dataset).encode()
