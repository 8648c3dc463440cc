"""Which column of a table, or key of a JSON row, holds the text and which the label."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from intently.formats.errors import FileError, listed, quoted


def header_key(name: str) -> str:
    """`Intent Name`, `intent_name` and `intentName` are one header, and so are `Text` and `text(s)`."""
    return re.sub(r"\(s\)|[\W_]", "", unicodedata.normalize("NFC", name[:256]).casefold())


def _with_plurals(names: str) -> frozenset[str]:
    return frozenset(name + ending for name in names.split() for ending in ("", "s"))


def cell_at(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def filled_columns(cells: list[str]) -> tuple[int, ...]:
    return tuple(column for column, cell in enumerate(cells) if cell.strip())


def column_number(chosen: str | None) -> int | None:
    """The index of a column that is chosen by its number from 1."""
    return int(chosen) - 1 if chosen and re.fullmatch(r"[1-9][0-9]{0,4}", chosen) else None


@dataclass(frozen=True)
class ColumnRole:
    name: str
    usual: frozenset[str]
    # These count only when no column has a usual name: beside `text`, a `message` is just another column.
    other: frozenset[str]

    def matches(self, names: Sequence[str], chosen: str | None = None) -> list[int]:
        if chosen is not None and (exact := [i for i, name in enumerate(names) if name.strip() == chosen]):
            return exact
        keys = [header_key(name) for name in names]
        for known in (self.usual, self.other) if chosen is None else ({header_key(chosen)} - {""},):
            if found := [index for index, key in enumerate(keys) if key in known]:
                # Beside `label_text`, `label` is the label's number.
                named = {keys[index] for index in found}
                return [i for i in found if not named & {f"{keys[i]}text", f"{keys[i]}name"}]
        return []

    def only(self, where: str, names: Sequence[str], found: list[int]) -> int:
        if len(found) > 1:
            raise FileError(
                where,
                f"it is ambiguous which column holds the {self.name}: {listed([names[i] for i in found])}. "
                f"Pass the option {self.name}_column with its name, or in a table its number from 1.",
                option=f"{self.name}_column",
                choices=[names[i] for i in found],
            )
        return found[0]


TEXT = ColumnRole(
    "text",
    _with_plurals("text sentence utterance example query queries"),
    _with_plurals(
        "question message phrase trainingphrase sampleutterance userutterance userexample usermessage "
        "userquery userinput usersays input instruction prompt pattern content"
    ),
)
LABEL = ColumnRole(
    "label",
    _with_plurals("label intent intentname category categories class classes classname labelname labeltext"),
    _with_plurals("tag topic target intentlabel categoryname"),
)
# A help desk's export has its own words for the text.
MESSAGE = replace(TEXT, other=TEXT.other | {"body", "description", "comment", "customermessage"})
GROUP = ColumnRole("group", frozenset({"group"}), frozenset())
SUBJECT = ColumnRole("subject", frozenset(), frozenset())  # it is read only when it is named


def subject_column(where: str, names: Sequence[str], chosen: str | None) -> int | None:
    if chosen is None or column_number(chosen) is not None:
        return column_number(chosen)
    if not (found := SUBJECT.matches(names, chosen)):
        problem = f"the option subject_column is {quoted(chosen)}, but the columns are {listed(list(names))}."
        raise FileError(where, problem, option="subject_column", choices=names)
    return SUBJECT.only(where, names, found)


def with_subject(subject: str, text: str) -> str:
    """As one text, to be stored."""
    return "\n\n".join(part.strip() for part in (subject, text) if part.strip()) if subject else text
