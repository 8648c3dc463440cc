"""From bytes to a dataset: choose the file's reader, and build the dataset from what it yields."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import get_args

from intently.formats.builder import build_dataset
from intently.formats.dataset import Dataset, Skipped
from intently.formats.detection import choose_reader
from intently.formats.entries import Entries, FormatEntry, PageEntry
from intently.formats.errors import FileError, UnrelatedFileError, check_size, quoted
from intently.formats.input_file import InputFile
from intently.formats.options import (
    BlankLabels,
    ImportFormat,
    OutOfScopeLabel,
    ReadLimits,
    ReadOptions,
    TableLayout,
)
from intently.formats.paging import sign_of_other_pages
from intently.formats.parsing.archive import DATA_SUFFIXES
from intently.formats.parsing.budget import Budget
from intently.formats.parsing.decoding import check_encoding
from intently.formats.readers import fasttext
from intently.formats.readers.json_rows import check_subject_key
from intently.formats.syntax import SNIPS_TYPE, UTTERANCES_KEY, has_yaml_suffix
from intently.formats.tables.delimited import has_header


def read_dataset(
    data: bytes, options: ReadOptions | None = None, limits: ReadLimits | None = None
) -> Dataset:
    """Read a file, or a ZIP of files, in any supported format. Raises `FileError`, and nothing else."""
    file = open_file(data, options, limits)
    return build_dataset(_read_file(file), file.limits, file.options.out_of_scope_label)


def open_file(data: bytes, options: ReadOptions | None, limits: ReadLimits | None) -> InputFile:
    file = InputFile("", data, _checked(options or ReadOptions()), Budget(limits or ReadLimits()))
    check_size(len(data), file.limits.packed_bytes, "the file")
    return file


def _read_file(file: InputFile) -> Entries:
    if reader := choose_reader(file):
        if reader.syntax == "json":
            check_subject_key(file)
        try:
            yield from reader.read(file)
        except FileError as error:
            if reader.title is None or error.code != FileError.code:
                raise
            raise FileError(error.where, f"{error.problem} The file is {reader.title}.") from None
        if reader.syntax == "json" and (sign := sign_of_other_pages(file.json.document)):
            yield PageEntry(f"{sign}, in {file.name}" if file.name else sign)
        # Last, so that a reader can give a more exact name, and a file that proves unrelated gives none.
        yield FormatEntry(reader.format)
    elif file.name:
        raise UnrelatedFileError(file.name, "it is a ZIP within a ZIP.")
    else:
        yield from _read_folder(file)


def _read_folder(folder: InputFile) -> Entries:
    """Every file of examples in a ZIP."""
    data_paths = set(folder.archive.data_paths())
    unrelated = []
    for path in folder.archive.paths:
        if path not in data_paths:
            yield Skipped(str(path), "it is not a file of examples")
            continue
        try:
            yield from _read_member(folder.member(path))
        except UnrelatedFileError as error:
            unrelated.append(error)
            yield Skipped(error.where, error.problem.removesuffix("."))
    if not data_paths:
        suffixes = ", ".join(sorted(DATA_SUFFIXES))
        raise FileError("", f"the ZIP or folder holds no file of examples ({suffixes}).")
    if len(unrelated) == len(data_paths):
        # A README says least about why nothing was found.
        raise min(unrelated, key=lambda error: error.where.lower().endswith(".md"))


def _read_member(file: InputFile) -> Entries:
    """Among other files, only a sure sign makes a text one of examples."""
    suffix = PurePosixPath(file.name).suffix.lower()
    if suffix == ".md":
        raise UnrelatedFileError(file.name, "the Markdown has no '## intent:' section.")
    if has_yaml_suffix(file.name) and not (SNIPS_TYPE.search(file.text) or UTTERANCES_KEY.search(file.text)):
        raise UnrelatedFileError(file.name, "the YAML has no 'nlu:' list of intents.")
    if suffix in (".txt", ".train") and not (
        file.options.format or has_header(file.text, file.options) or fasttext.claims(file)
    ):
        problem = "the text file has no header. To read it anyway, pass the option format."
        raise UnrelatedFileError(file.name, problem)
    return _read_file(file)


def _checked(options: ReadOptions) -> ReadOptions:
    choices = {
        "format": ImportFormat,
        "blank_labels": BlankLabels,
        "layout": TableLayout,
        "out_of_scope_label": OutOfScopeLabel,
    }
    for name, values in choices.items():
        if (value := getattr(options, name)) not in (None, *(allowed := get_args(values))):
            problem = f"the option {name} is {quoted(value)}. Use one of {', '.join(allowed)}."
            raise FileError("", problem, option=name, choices=allowed)
    if options.encoding is not None:
        check_encoding(options.encoding)
    delimiter = options.delimiter
    if delimiter in ("tab", r"\t") or (delimiter is None and options.format == "tsv"):
        delimiter = "\t"
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '" \r\n\0'):
        problem = f"the delimiter {quoted(delimiter)} cannot be used. Pass one character, or tab."
        raise FileError("", problem, option="delimiter")
    header = False if options.format == "watson_csv" else options.header
    return replace(options, delimiter=delimiter, header=header)
