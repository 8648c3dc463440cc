"""How a file is to be parsed. Which format it is in, its readers then say."""

import json
import re
from typing import Literal

from intently.formats.errors import FileError, UnrelatedFileError, place
from intently.formats.input_file import InputFile
from intently.formats.mails import is_eml, is_mbox
from intently.formats.parsing.archive import is_zip
from intently.formats.tables.delimited import has_header

Syntax = Literal["zip", "xls", "parquet", "mbox", "eml", "json", "yaml", "markdown", "lines"]

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
OTHER_FILES = {
    b"%PDF-": "a PDF",
    **dict.fromkeys([b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*"], "a picture"),
    b"{\\rtf": "an RTF document",
    b"SQLite format 3\0": "an SQLite database",
    b"ARROW1\0": "an Arrow file",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
}
WEBP_OR_HEIC = re.compile(rb"RIFF....WEBP|\0...ftyp(?:hei|avif|mif)", re.DOTALL)
WHAT_IS_READ = "Intently reads CSV, workbooks, Parquet, JSON, and the exports of bot and labelling tools."
CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
WEB_PAGE = re.compile(
    r"(?>\s+|<!--.*?-->)*+<(?:!doctype|\?xml|html|head|body|meta|table)[\s>]", re.I | re.DOTALL
)
MARKDOWN_BLOCK = re.compile(r"<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)", re.DOTALL)
RASA_SECTION = re.compile(
    r"(?:^|\r)[ \t]{0,16}#{1,6}[ \t]{0,16}(intent|synonym|regex|lookup)[ \t]{0,16}:", re.I | re.MULTILINE
)
SNIPS_TYPE = re.compile(r"""(?:^|\r)["']?type["']? {0,16}: {1,16}["']?(?:intent|entity)\b""", re.MULTILINE)
YAML_SUFFIXES = (".yml", ".yaml")
COMMENTS = re.compile(r"(?:\s++|(?:#|//)[^\r\n]*+|/\*.*?\*/)*+", re.DOTALL)
JSON_START = re.compile(r"""\{\s*(?:["'}/]|\w+\s*:|$)|\[\s*(?:[\[\]{"'/]|[\d.-]+\s*,|\d+\]\s*$|$)""")
YAML_START = re.compile(r"""---\s|%YAML|["']?[\w-]+["']? *:(?:\s|$)""")
NLU_KEY = re.compile(r"""(?:^|[\r{]) {0,16}["']?nlu["']? {0,16}:""", re.MULTILINE)
UTTERANCES_KEY = re.compile(r"(?:^|\r)[ -]{0,16}utterances: {0,16}(?:[\r\n\[#&]|$)", re.MULTILINE)
RASA_START = re.compile(
    r"(?:version|stories|rules|intents|responses|recipe|language|pipeline|conversation|intent_script):\s|"
    r"\w+: +[&!\[{]"
)


def find_syntax(file: InputFile) -> Syntax:
    if is_zip(file.data):
        return "zip"
    if file.data.startswith(XLS_SIGNATURE):
        return "xls"
    if file.data.startswith(b"PAR1") and CONTROL.search(file.data, 4, 16):
        return "parquet"
    if is_mbox(file.data):
        return "mbox"
    if is_eml(file.data) or file.name.lower().endswith(".eml") or file.options.format == "eml":
        return "eml"
    _refuse_binary(file)
    head = file.text[:100_000]
    _refuse_other_text(file, head)
    comments = COMMENTS.match(head)
    start = head[comments.end() if comments else 0 :]
    if has_yaml_suffix(file.name):
        return "yaml"
    if file.name.lower().endswith(".lu"):
        return "markdown"
    if JSON_START.match(start):
        return "json"
    if _looks_like_yaml(file, start):
        return "yaml"
    return "markdown" if is_markdown_list(head) else "lines"


def has_yaml_suffix(name: str) -> bool:
    return name.lower().endswith(YAML_SUFFIXES)


def is_markdown_list(text: str) -> bool:
    """Headings with lists under them, and little else: prose with a list in it is not."""
    outside_blocks = MARKDOWN_BLOCK.sub("", text[:100_000])
    marks = [line.lstrip()[0] for line in outside_blocks.splitlines() if line.strip()]
    if "#" not in marks or not (set(marks) & set("-*+") or RASA_SECTION.search(outside_blocks)):
        return False
    needed = 0.6 if RASA_SECTION.search(outside_blocks) else 0.8
    return sum(mark in "#-*+>@$[" for mark in marks) >= needed * len(marks)


def _refuse_binary(file: InputFile) -> None:
    data = file.data
    if data.startswith(b"\x1f\x8b"):
        raise FileError(
            file.name,
            "the file is a .gz or .tgz. Unpack it, and import what it holds.",
            code="unknown_format",
        )
    kinds = [kind for signature, kind in OTHER_FILES.items() if data.startswith(signature)]
    if kinds or WEBP_OR_HEIC.match(data):
        problem = f"the file is {kinds[0] if kinds else 'a picture'}. {WHAT_IS_READ}"
        raise FileError(file.name, problem, code="unknown_format")
    if file.options.encoding or not json.detect_encoding(data).startswith("utf-8"):
        return
    # A text may hold a control character, but not at its very start, nor beside bytes that are no text.
    control = CONTROL.search(data, 0, 1000)
    if control and (control.start() < 10 or "\ufffd" in data[:1000].decode(errors="replace")[:-3]):
        blob = " Export a Dialogflow CX .blob again with the data format JSON." if data[:1] == b"\n" else ""
        problem = f"the file is binary, not text. {WHAT_IS_READ}{blob}"
        raise FileError(file.name, problem, code="unknown_format")


def _refuse_other_text(file: InputFile, head: str) -> None:
    if not file.text or file.text.isspace():
        raise UnrelatedFileError(file.name, "the file is empty.", code="empty_file")
    start = head.lstrip()
    if start.startswith("```"):
        raise FileError(file.name, "the file starts with a Markdown code fence. Remove the two ``` lines.")
    if page := WEB_PAGE.match(head):
        line = head.count("\n", 0, page.end()) + 1
        raise FileError(
            place(file.name, f"line {line}"),
            "this is an HTML or XML page, whatever its name says. Download the raw file, or open it in a "
            "spreadsheet and save it as CSV.",
            code="web_page",
        )


def _looks_like_yaml(file: InputFile, start: str) -> bool:
    # A table's title, such as `Exported: today`, starts as YAML does.
    text, options = file.text, file.options
    if NLU_KEY.search(text):
        return bool(YAML_START.match(start)) or ("- intent:" in text and not has_header(text, options))
    if SNIPS_TYPE.search(text) and YAML_START.match(start):
        return True
    if UTTERANCES_KEY.search(text) and YAML_START.match(start.removeprefix("- ")):
        return True
    return bool(RASA_START.match(start)) and not has_header(text, options)
