"""How a file is to be parsed. Which format it is in, its readers then say."""

import re
from typing import Literal

from intently.formats.errors import FileError, UnrelatedFileError
from intently.formats.input_file import InputFile
from intently.formats.parsing.archive import is_zip
from intently.formats.parsing.decoding import SAVE_AS
from intently.formats.tables.delimited import has_header

Syntax = Literal["zip", "json", "yaml", "lines"]

YAML_SUFFIXES = (".yml", ".yaml")
COMMENTS = re.compile(r"(?:\s++|(?:#|//)[^\r\n]*+|/\*.*?\*/)*+", re.DOTALL)
JSON_START = re.compile(r"""\{\s*(?:["'}/]|\w+\s*:|$)|\[\s*(?:[\[\]{"'/]|[\d.-]+\s*,|\d+\]\s*$|$)""")
YAML_START = re.compile(r"""---\s|%YAML|["']?[\w-]+["']? *:(?:\s|$)""")
NLU_KEY = re.compile(r"""(?:^|[\r{]) {0,16}["']?nlu["']? {0,16}:""", re.MULTILINE)
RASA_START = re.compile(
    r"(?:version|stories|rules|intents|responses|recipe|language|pipeline):\s|\w+: +[&!\[{]"
)


def find_syntax(file: InputFile) -> Syntax:
    if is_zip(file.data):
        return "zip"
    if file.data.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileError("", "this is an old .xls workbook, or one with a password. Save it as plain .xlsx.")
    head = file.text[:100_000]
    comments = COMMENTS.match(head)
    start = head[comments.end() if comments else 0 :]
    _check_text(file, start)
    if has_yaml_suffix(file.name):
        return "yaml"
    if JSON_START.match(start):
        return "json"
    if "## intent:" in head[: len(head) - len(start) + 10] and file.options.format in (None, "rasa"):
        problem = "this is Rasa 1's Markdown. Make it YAML with `rasa data convert nlu -f yaml`."
        raise FileError(file.name, problem)
    return "yaml" if _looks_like_yaml(file, start) else "lines"


def has_yaml_suffix(name: str) -> bool:
    return name.lower().endswith(YAML_SUFFIXES)


def _check_text(file: InputFile, start: str) -> None:
    if not file.text or file.text.isspace():
        raise UnrelatedFileError(file.name, "the file is empty.")
    if "\0" in file.text[:2]:
        raise FileError(file.name, f"the file is not UTF-8 text. {SAVE_AS}")
    if start.startswith("```"):
        raise FileError(file.name, "the file starts with a Markdown code fence. Remove the two ``` lines.")


def _looks_like_yaml(file: InputFile, start: str) -> bool:
    # A table's title, such as `Exported: today`, starts as YAML does.
    text, options = file.text, file.options
    if NLU_KEY.search(text):
        return bool(YAML_START.match(start)) or ("- intent:" in text and not has_header(text, options))
    return bool(RASA_START.match(start)) and not has_header(text, options)
