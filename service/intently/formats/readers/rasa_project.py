"""A Rasa project's folder, of which only the training data is read."""

import json
from pathlib import PurePosixPath

from intently.formats.dataset import Skipped
from intently.formats.entries import (
    Entries,
    FormatEntry,
)
from intently.formats.errors import UnrelatedFileError
from intently.formats.input_file import InputFile
from intently.formats.parsing.archive import ZipArchive
from intently.formats.readers import rasa_json, rasa_markdown, rasa_yaml
from intently.formats.syntax import NLU_KEY, RASA_SECTION, has_yaml_suffix, is_markdown_list

# Where a project keeps test data, and copies of its training data.
TEST_FOLDERS = {"tests", "test", "train_test_split", "results"}


def claims(file: InputFile) -> bool:
    return any(_is_nlu_data(file.archive, path) for path in file.archive.paths)


def read(file: InputFile) -> Entries:
    nlu = {path for path in file.archive.data_paths() if _is_nlu_data(file.archive, path)}
    # Only the folders in which they differ count: the whole project may lie in one called `test`.
    shared = sum(len(set(level)) == 1 for level in zip(*(path.parent.parts for path in nlu), strict=False))
    training = {path for path in nlu if TEST_FOLDERS.isdisjoint(path.parent.parts[shared:])} or nlu
    for path in file.archive.paths:
        if path not in training:
            yield Skipped(str(path), "it is test data" if path in nlu else "it is not Rasa NLU data")
            continue
        try:
            yield from _read_member(file.member(path))
        except UnrelatedFileError as error:
            yield Skipped(error.where, error.problem.removesuffix("."))


def _read_member(file: InputFile) -> Entries:
    if has_yaml_suffix(file.name):
        yield from rasa_yaml.read(file)
        yield FormatEntry("rasa")
    elif file.name.lower().endswith(".md"):
        yield from rasa_markdown.read(file)
        yield FormatEntry("rasa_markdown")
    elif rasa_json.claims(file):
        yield from rasa_json.read(file)
        yield FormatEntry("rasa_json")
    else:
        raise UnrelatedFileError(file.name, "it is not Rasa NLU data.")


def _is_nlu_data(archive: ZipArchive, path: PurePosixPath) -> bool:
    if path.suffix.lower() == ".json":
        return b'"rasa_nlu_data"' in archive.read(path)[:1000]
    if path.suffix.lower() == ".md":
        # A README may quote an intent, and need not be UTF-8.
        data = archive.read(path)
        text = data.decode(json.detect_encoding(data), errors="replace")
        return bool(RASA_SECTION.search(text)) and is_markdown_list(text)
    if not has_yaml_suffix(path.name):
        return False
    # Rasa's endpoints.yml can have an `nlu:` too, which is no list of intents.
    text = archive.text(path)
    return bool(NLU_KEY.search(text)) and "examples" in text
