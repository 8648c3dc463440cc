"""A Parquet table, such as a data set of the Hugging Face hub."""

from dataclasses import replace

from intently.formats.entries import Entries
from intently.formats.input_file import InputFile
from intently.formats.tables.layouts import read_table
from intently.formats.tables.parquet import parquet_table


def read(file: InputFile) -> Entries:
    return read_table(file.name, parquet_table(file), replace(file.options, header=True))
