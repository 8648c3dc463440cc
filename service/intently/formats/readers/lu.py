"""The Bot Framework's `.lu`: `# NAME`, then a list of examples."""

import re
from collections.abc import Iterator

from intently.formats.dataset import Skipped
from intently.formats.entries import Entries, ExampleEntry
from intently.formats.errors import FileError, UnrelatedFileError, quoted
from intently.formats.input_file import InputFile
from intently.formats.languages import check_language, language_in_name
from intently.formats.readers.luis import NONE_INTENT, PATTERN_IS_A_RULE, read_intent

# An escaped character, the start of a labelled entity (`{city=` or `{@city =`), or a bare brace.
MARKUP = re.compile(r"\\([\\{}\[\]()|])|(\{[^{}=]*+=\s*+)|([{}])")
# An optional part or a choice of words, which only a pattern has.
PATTERN = re.compile(r"(?<!\\)\[[^\[\]]*+\]|(?<!\\)\([^()|]*+\|[^()]*+\)")
REFERENCE = re.compile(r"\[[^\[\]]*+\]\([^()]*+\)")


def read(file: InputFile) -> Entries:
    check_language(file.name, language_in_name(file.name), file.options.language)
    intent, has_section, has_intent = None, False, False
    for where, line in _without_comments_and_answers(file):
        item = line[1:].strip() if line[0] in "-*+" else None
        if line[0] in "#@$":
            name = line.lstrip("#").strip()
            intent, has_section = name if line[0] == "#" and not name.startswith("?") else None, True
            if intent is not None:
                has_intent = True
                yield from read_intent(where, intent, None)
            else:
                kind = "a question with its answer" if line[0] == "#" else "a definition"
                yield Skipped(where, f"{quoted(line)} is {kind}, not an intent")
        elif REFERENCE.fullmatch(item or line) and (intent is not None or item is None):
            yield Skipped(where, "it refers to another file (import the folder to read them all)")
        elif intent is not None and item is not None:
            yield _example(where, item, intent, file.limits.text_characters)
        elif intent is not None:
            yield Skipped(where, f"{quoted(line)} does not start with '- '")
        elif not has_section:
            yield Skipped(where, "it stands above the first intent")
    if not has_intent:
        raise UnrelatedFileError(
            file.name, "the .lu file has no intent, which is a line such as '# Greeting'."
        )


def _example(where: str, item: str, intent: str, max_characters: int) -> ExampleEntry | Skipped:
    # A text this long is refused anyway, and searching it would take a while.
    text = item if len(item) > 10 * max_characters else _without_entities(where, item)
    if text is None:
        return Skipped(where, PATTERN_IS_A_RULE)
    return ExampleEntry(where, text, None if intent == NONE_INTENT else intent)


def _without_entities(where: str, item: str) -> str | None:
    """None stands for a pattern, which has an entity with no value. Entities may be nested."""
    parts, depth, position = [], 0, 0
    for match in MARKUP.finditer(item):
        before, position = item[position : match.start()], match.end()
        escaped, opening, brace = match.groups()
        if brace == "{":
            return None
        is_closing = brace == "}" and depth > 0
        depth += bool(opening) - is_closing
        parts.append(before.rstrip() if is_closing else before + (escaped or brace or ""))
    if depth:
        raise FileError(where, "an entity's '{' is not closed. Add its '}'.")
    return None if PATTERN.search(item) else "".join(parts) + item[position:]


def _without_comments_and_answers(file: InputFile) -> Iterator[tuple[str, str]]:
    opened_at = None
    for where, line in file.lines():
        if opened_at is not None:
            opened_at = None if "```" in line else opened_at
        elif line.startswith("```"):
            opened_at = None if "```" in line[3:] else where
        elif not line.startswith(">"):
            yield where, line
    if opened_at is not None:
        raise FileError(opened_at, "an answer's ``` is not closed, so it hides all that follows.")
