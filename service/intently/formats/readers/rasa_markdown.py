"""The Markdown training data of Rasa NLU and Rasa 1: `## intent:NAME`, then a list of examples."""

import re
from collections.abc import Iterator

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, ExampleEntry, IntentEntry
from intently.formats.errors import FileError, UnrelatedFileError, quoted
from intently.formats.input_file import InputFile
from intently.formats.readers.rasa_yaml import without_entities
from intently.formats.syntax import RASA_SECTION

# Stories and responses: `* an_intent`, with the bot's turn indented below it.
STORY_STEP = re.compile(r"^\* [^\n]{1,1000}\n[ \t]{1,16}- ", re.MULTILINE)
MISSPELT_SECTION = re.compile(r"##+\s*intent\b", re.IGNORECASE)


def claims(file: InputFile) -> bool:
    return not file.name.endswith(".lu") and bool(
        RASA_SECTION.search(file.text) or STORY_STEP.search(file.text)
    )


def read(file: InputFile) -> Entries:
    if not RASA_SECTION.search(file.text):
        raise UnrelatedFileError(
            file.name, "the Markdown holds Rasa's stories or responses. Import nlu.md, or the whole project."
        )
    intent, has_section = None, False
    for where, line in _without_comments(file):
        if section := RASA_SECTION.match(line):
            kind, name = section[1].lower(), line[section.end() :].strip()
            intent, has_section = name if kind == "intent" else None, True
            if kind == "intent":
                yield IntentEntry(where, name)
            else:
                yield Skipped(where, f"the {kind} {quoted(name)} describes entities, not an intent")
        elif MISSPELT_SECTION.match(line):
            raise FileError(where, f"{quoted(line)} lacks its colon. Write '## intent:NAME'.")
        elif line.startswith("##"):
            intent, has_section = None, True
            yield Skipped(where, f"the section {quoted(line)} is no intent")
        elif intent is not None and line[0] in "-*+":
            yield ExampleEntry(where, without_entities(line[1:], file.limits), intent)
        elif intent is not None:
            yield Skipped(where, f"{quoted(line)} does not start with '- '")
        elif not has_section:
            yield Skipped(where, "it stands above the first intent")


def _without_comments(file: InputFile) -> Iterator[tuple[str, str]]:
    opened_at = None
    for where, line in file.lines():
        kept = []
        for part in re.split("(<!--|-->)", line):
            if opened_at is None and part == "<!--":
                opened_at = where
            elif opened_at is None:
                kept.append(part)
            elif part == "-->":
                opened_at = None
        if text := "".join(kept).strip():
            yield where, text
    if opened_at is not None:
        raise FileError(
            opened_at, "a comment is not closed, so it hides all that follows. End it with '-->'."
        )
