import re
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from intently.errors import IntentlyError, Invalid, TooLarge
from intently.formats.options import ReadLimits
from intently.settings import MEGABYTE
from intently.text import MAX_NAME_LENGTH

MAX_CHOICES = 100
LINE_NUMBER = re.compile(r"(?:^|, )(?:line|row) ([0-9]{1,9})(?:,|$)")

Schema = TypeVar("Schema", bound=BaseModel)


class FileError(IntentlyError):
    """A file that cannot be imported: 413 when it is too large, else 422.

    `option` is the reading option that would settle it, and `choices` its values where the file shows them.
    `cause` tells apart the errors that share a code.
    """

    status, code = Invalid.status, "bad_file"
    cause = ""

    def __init__(
        self,
        where: str,
        problem: str,
        *,
        too_large: bool = False,
        code: str = "",
        cause: str = "",
        option: str | None = None,
        choices: Sequence[str] = (),
        limit: int | None = None,
    ) -> None:
        if too_large:
            self.status, self.code = TooLarge.status, "file_too_large"
        elif option:
            self.code = "option_needed"
        super().__init__(f"{where}: {problem}" if where else problem[:1].upper() + problem[1:], code=code)
        self.where = where
        self.problem = problem
        self.option = option
        line = LINE_NUMBER.search(where)
        facts = {
            "cause": cause or (self.cause if self.code == type(self).code else ""),
            "where": where,
            "line": line and int(line[1]),
            "problem": problem,
            "option": option,
            "choices": [choice[:MAX_NAME_LENGTH] for choice in choices[:MAX_CHOICES] if choice.strip()],
            "limit": limit,
        }
        self.facts = {name: value for name, value in facts.items() if value}


class UnrelatedFileError(FileError):
    """No examples in a form that we know. Beside a file that has some, it is skipped instead."""

    code, cause = "no_examples", "unrelated_file"


class NoLabelsError(UnrelatedFileError):
    """Messages that nobody has labelled yet, which are queries rather than examples."""

    code, cause = "no_labels", ""


def place(*parts: str) -> str:
    """Join a file's name, which is empty outside a ZIP, and a position in it."""
    return ", ".join(filter(None, parts))


def quoted(value: object) -> str:
    """A user's value in a message: short, and with control characters and surrogates escaped."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")


def listed(values: list[str]) -> str:
    return ", ".join(map(quoted, values[:10])) + (", …" if len(values) > 10 else "")


def validated(where: str, schema: type[Schema], fields: dict[str, Any]) -> Schema:
    """Hold a file's fields to the rules that the API has for them."""
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ")
        raise FileError(where, f"the {first['loc'][0]} cannot be used: {problem}.") from None


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        allowed = f"{limit // MEGABYTE} MB" if limit % MEGABYTE == 0 else f"{limit:,} bytes"
        raise FileError(
            "", f"{what} is larger than {allowed}. Import it in parts.", too_large=True, limit=limit
        )


def check_count(where: str, count: int, limit: int, what: str, limits: ReadLimits) -> None:
    if count > limit:
        raise FileError(
            where,
            f"the file holds more than {limit:,} {what}, and one import takes at most "
            f"{limits.examples:,} examples. Remove what is not needed, or import it in parts.",
            code="too_many_rows",
            limit=limit,
        )
