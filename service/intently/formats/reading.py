"""From bytes to a dataset: finds the format, and hands the file to its reader."""

import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import get_args

from intently.formats.archive import DATA_SUFFIXES, Archive, is_zip
from intently.formats.collector import Collector
from intently.formats.dataset import Dataset
from intently.formats.decoding import SAVE_AS, check_encoding, decode
from intently.formats.delimited import has_header, read_delimited
from intently.formats.dialogflow import is_dialogflow, read_dialogflow
from intently.formats.errors import FileError, UnrelatedFileError, check_count, check_size, quoted
from intently.formats.json_formats import read_json
from intently.formats.lex import is_lex, read_lex
from intently.formats.options import BlankLabels, ImportFormat, ReadLimits, ReadOptions
from intently.formats.rasa_yaml import NLU_KEY, read_rasa_yaml
from intently.formats.xlsx import is_xlsx, read_xlsx

MAX_DATA_FILES = 10_000  # in a ZIP that is no tool's export, where each file's format must be found
TABLE_FORMATS = ("csv", "tsv", "watson_csv")
YAML_SUFFIXES = (".yml", ".yaml")
# Where a Rasa project keeps test data, and copies of its training data.
RASA_TEST_FOLDERS = {"tests", "test", "train_test_split", "results"}

COMMENTS = re.compile(r"(?:\s++|(?:#|//)[^\r\n]*+|/\*.*?\*/)*+", re.DOTALL)
JSON_START = re.compile(r"""\{\s*(?:["'}/]|\w+\s*:|$)|\[\s*(?:[\[\]{"'/]|[\d.-]+\s*,|\d+\]\s*$|$)""")
YAML_START = re.compile(r"""---\s|%YAML|["']?[\w-]+["']? *:(?:\s|$)""")
RASA_START = re.compile(
    r"(?:version|stories|rules|intents|responses|recipe|language|pipeline):\s|\w+: +[&!\[{]"
)


def read_dataset(
    data: bytes, options: ReadOptions | None = None, limits: ReadLimits | None = None
) -> Dataset:
    """Read a file, or a ZIP of files, in any supported format. Raises `FileError`, and nothing else."""
    out = Collector(_checked(options or ReadOptions()), limits or ReadLimits())
    check_size(len(data), out.limits.packed_bytes, "the file")
    if is_zip(data):
        _read_archive(Archive("", data, out), out)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileError("", "this is an old .xls workbook, or one with a password. Save it as plain .xlsx.")
    elif out.options.format in ("xlsx", "lex"):
        raise FileError(
            "", f"the option format is {out.options.format}, but the file is no ZIP. Leave format out."
        )
    else:
        _read_text("", decode("", data, out.options.encoding), out)
    return out.finish()


def _checked(options: ReadOptions) -> ReadOptions:
    for name, allowed in [("format", get_args(ImportFormat)), ("blank_labels", get_args(BlankLabels))]:
        if (value := getattr(options, name)) not in (None, *allowed):
            raise FileError("", f"the option {name} is {quoted(value)}. Use one of {', '.join(allowed)}.")
    if options.encoding is not None:
        check_encoding(options.encoding)
    delimiter = options.delimiter
    if delimiter in ("tab", r"\t") or (delimiter is None and options.format == "tsv"):
        delimiter = "\t"
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '" \r\n\0'):
        raise FileError("", f"the delimiter {quoted(delimiter)} cannot be used. Pass one character, or tab.")
    header = False if options.format == "watson_csv" else options.header
    return replace(options, delimiter=delimiter, header=header)


def _read_text(name: str, text: str, out: Collector) -> None:
    format = out.options.format
    head = text[:100_000]
    comments = COMMENTS.match(head)
    start = head[comments.end() if comments else 0 :]
    if not text or text.isspace():
        raise UnrelatedFileError(name, "the file is empty.")
    if "\0" in text[:2]:
        raise FileError(name, f"the file is not UTF-8 text. {SAVE_AS}")
    if start.startswith("```"):
        raise FileError(name, "the file starts with a Markdown code fence. Remove the two ``` lines.")
    if format in TABLE_FORMATS:
        read_delimited(name, text, out)
    elif (JSON_START.match(start) and not _is_yaml_file(name)) or format not in (None, "rasa"):
        read_json(name, text, out)
    elif "## intent:" in head[: len(head) - len(start) + 10]:
        raise FileError(name, "this is Rasa 1's Markdown. Make it YAML with `rasa data convert nlu -f yaml`.")
    elif format == "rasa" or _is_yaml_file(name) or _looks_like_yaml(text, start, out):
        read_rasa_yaml(name, text, out)
    else:
        read_delimited(name, text, out)


def _is_yaml_file(name: str) -> bool:
    return name.lower().endswith(YAML_SUFFIXES)


def _looks_like_yaml(text: str, start: str, out: Collector) -> bool:
    # A table's title, such as `Exported: today`, starts as YAML does.
    if NLU_KEY.search(text):
        return bool(YAML_START.match(start)) or ("- intent:" in text and not has_header(text, out.options))
    return bool(RASA_START.match(start)) and not has_header(text, out.options)


def _read_archive(archive: Archive, out: Collector) -> None:
    format = out.options.format
    if is_xlsx(archive):
        read_xlsx(archive, out)
    elif format in (None, "lex") and is_lex(archive):
        out.found("lex")
        read_lex(archive, out)
    elif format in (None, "dialogflow") and is_dialogflow(archive):
        out.found("dialogflow")
        read_dialogflow(archive, out)
    elif format == "lex":
        raise FileError("", "the option format is lex, but the ZIP holds no Lex V2 intent. Leave it out.")
    else:
        _read_files(archive, out)


def _read_files(archive: Archive, out: Collector) -> None:
    """Every data file in the ZIP or, in a Rasa project, only its training data."""
    candidates = [path for path in archive.paths if path.suffix.lower() in DATA_SUFFIXES]
    check_count("", len(candidates), MAX_DATA_FILES, "data files", out.limits)
    rasa = [path for path in candidates if _is_rasa_data(archive, path)]
    # Only the folders in which they differ count: the whole project may lie in one called `test`.
    shared = sum(len(set(level)) == 1 for level in zip(*(path.parent.parts for path in rasa), strict=False))
    training = [path for path in rasa if RASA_TEST_FOLDERS.isdisjoint(path.parent.parts[shared:])] or rasa
    chosen, rasa_files = set(training or candidates), set(rasa)
    first_problem = None
    for path in archive.paths:
        if path not in chosen:
            other = "it is not Rasa NLU data" if rasa else "it is not a file of examples"
            out.skip(str(path), "it is test data" if path in rasa_files else other)
            continue
        try:
            _read_member(archive, path, out)
        except UnrelatedFileError as error:
            first_problem = first_problem or error
            out.skip(error.where, error.problem.removesuffix("."))
    if out.format is None:
        raise first_problem or FileError(
            "", f"the ZIP or folder holds no file of examples ({', '.join(sorted(DATA_SUFFIXES))})."
        )


def _is_rasa_data(archive: Archive, path: PurePosixPath) -> bool:
    if path.suffix.lower() == ".json":
        return b'"rasa_nlu_data"' in archive.read(path)[:1000]
    if not _is_yaml_file(path.name):
        return False
    # Rasa's endpoints.yml can have an `nlu:` too, which is no list of intents.
    text = archive.text(path)
    return bool(NLU_KEY.search(text)) and "examples" in text


def _read_member(archive: Archive, path: PurePosixPath, out: Collector) -> None:
    name = str(path)
    if path.suffix.lower() == ".xlsx":
        workbook = Archive(name, archive.read(path), out, archive.unpacked)
        archive.unpacked = workbook.unpacked
        read_xlsx(workbook, out)
    elif _is_yaml_file(name) and not _is_rasa_data(archive, path):
        raise UnrelatedFileError(name, "the YAML has no 'nlu:' list of intents.")
    elif (
        path.suffix.lower() == ".txt"
        and not out.options.format
        and not has_header(archive.text(path), out.options)
    ):
        raise UnrelatedFileError(name, "the text file has no header. To read it anyway, pass format.")
    else:
        _read_text(name, archive.text(path), out)
