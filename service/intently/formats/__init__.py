"""Files in and out: `read_dataset` makes a `Dataset` of any supported file, `write_dataset` a file of one.

`read_texts` reads messages that have no labels.
"""

from intently.formats.dataset import Dataset, DatasetClass, Skipped
from intently.formats.errors import FileError
from intently.formats.options import (
    BlankLabels,
    ExportFormat,
    ImportFormat,
    ReadLimits,
    ReadOptions,
    TableLayout,
)
from intently.formats.packing import pack_path
from intently.formats.read import read_dataset
from intently.formats.readers.full_json import FORMAT_VERSION
from intently.formats.texts import TextList, read_texts
from intently.formats.writers import WRITERS, write_dataset

__all__ = [
    "FORMAT_VERSION",
    "WRITERS",
    "BlankLabels",
    "Dataset",
    "DatasetClass",
    "ExportFormat",
    "FileError",
    "ImportFormat",
    "ReadLimits",
    "ReadOptions",
    "Skipped",
    "TableLayout",
    "TextList",
    "pack_path",
    "read_dataset",
    "read_texts",
    "write_dataset",
]
