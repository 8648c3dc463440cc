"""A folder for each class, with a file for each text: `CLASS/anything.txt` or `.eml`."""

import json
from collections import Counter
from pathlib import PurePosixPath

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, ExampleEntry
from intently.formats.input_file import InputFile
from intently.formats.mails import mail_at
from intently.formats.readers import rasa_project
from intently.formats.tables.columns import with_subject
from intently.formats.tables.delimited import has_header


def claims(file: InputFile) -> bool:
    paths = _text_files(file)
    if file.options.format == "folders":
        return True
    if len({path.parent.name for path in paths}) < 2 or 2 * len(paths) <= len(file.archive.paths):
        return False
    # Text files may be tables, or fastText's lines.
    data = file.archive.read(paths[0])[:2000]
    start = data.decode(json.detect_encoding(data), "replace")
    is_table = "__label__" in start or has_header(start.strip().partition("\n")[0], file.options)
    return not is_table and not rasa_project.claims(file)


def read(file: InputFile) -> Entries:
    archive, texts = file.archive, set(_text_files(file))
    training = {path for path in texts if path.parent.parent.name not in rasa_project.TEST_FOLDERS} or texts
    for path in archive.paths:
        where = str(path)
        if path not in training:
            why = "it is test data" if path in texts else "it is no .txt or .eml file in a class's folder"
            yield Skipped(where, why)
        elif path.suffix.lower() == ".eml":
            mail = mail_at(where, archive.read(path))
            yield ExampleEntry(where, with_subject(mail.subject, mail.text), path.parent.name)
        else:
            yield ExampleEntry(where, archive.text(path).replace("\r\n", "\n"), path.parent.name)


def _text_files(file: InputFile) -> list[PurePosixPath]:
    """At the depth where most of them are, which leaves out a README.txt above the classes."""
    paths = [
        path
        for path in file.archive.paths
        if path.parent.name and (path.suffix.lower() in (".txt", ".eml") or path.name.isdecimal())
    ]
    depths = Counter(len(path.parts) for path in paths)
    usual = max(depths, key=lambda depth: (depths[depth], depth), default=0)
    return [path for path in paths if len(path.parts) == usual]
