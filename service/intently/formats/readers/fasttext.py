"""fastText's lines: a text, with any number of `__label__NAME` words anywhere in it."""

import re

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, MultiLabelEntry
from intently.formats.input_file import InputFile
from intently.formats.tables.delimited import has_header

# fastText's own scripts put a comma after the label: `__label__7 , the text`.
LABEL = re.compile(r"(?<!\S)__label__(\S*[^\s,]),?(?:[ \t]+,(?!\S))?\s*")
MIN_LABELLED_SHARE = 0.25


def claims(file: InputFile) -> bool:
    options = file.options
    if options.format or options.names_columns or options.delimiter or options.layout == "columns":
        return options.format == "fasttext"
    lines = [line for line in file.text[:100_000].splitlines() if line.strip() and not line.startswith("#")]
    labelled = sum(1 for line in lines if LABEL.search(line))
    return labelled > MIN_LABELLED_SHARE * len(lines) and not has_header("".join(lines[:1]), options)


def read(file: InputFile) -> Entries:
    for where, line in file.lines():
        if line.startswith("#"):
            yield Skipped(where, "it is a comment")
        elif labels := LABEL.findall(line):
            yield MultiLabelEntry(where, LABEL.sub("", line), labels)
        else:
            yield Skipped(where, "it has no __label__")
