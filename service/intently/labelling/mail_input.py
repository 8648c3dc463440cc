"""An mbox, or .eml files, as a table with a row for each mail."""

from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from intently.formats import FileError, Skipped
from intently.formats.mails import mbox_messages
from intently.formats.parsing.archive import is_clutter
from intently.labelling.rows import InputRow, InputTable
from intently.mail import MAX_BYTES, SHOWN_HEADERS, MailError, read_mail

COLUMNS = ["source", *(name.replace("-", "_") for name in SHOWN_HEADERS), "subject", "text"]


def mbox(path: Path) -> InputTable:
    def messages() -> Iterator[tuple[str, bytes]]:
        with path.open("rb") as stream:
            yield from mbox_messages(stream)

    return InputTable(COLUMNS, sum(1 for _ in messages()), lambda: _rows(messages()))


def folder(top: Path) -> InputTable:
    found = (path for path in top.rglob("*") if path.is_file())
    paths = sorted(path for path in found if not is_clutter(PurePosixPath(path.relative_to(top))))
    table = files([path for path in paths if path.suffix.lower() == ".eml"], top)
    if not table.count:
        raise FileError(str(top), "the folder holds no .eml files. For a table, name the file.")
    table.skipped.extend(
        Skipped(str(path), "it is no .eml file") for path in paths if path.suffix.lower() != ".eml"
    )
    return table


def files(paths: list[Path], top: Path) -> InputTable:
    def messages() -> Iterator[tuple[str, bytes]]:
        for path in paths:
            with path.open("rb") as stream:
                yield path.relative_to(top).as_posix(), stream.read(min(path.stat().st_size, MAX_BYTES + 1))

    return InputTable(COLUMNS, len(paths), lambda: _rows(messages()))


def _rows(messages: Iterable[tuple[str, bytes]]) -> Iterator[InputRow]:
    for source, data in messages:
        try:
            mail = read_mail(data)
        except MailError as error:
            yield InputRow([source, *[""] * (len(COLUMNS) - 1)], error=error.problem)
        else:
            yield InputRow([source, *mail.headers.values(), mail.subject, mail.text], mail)
