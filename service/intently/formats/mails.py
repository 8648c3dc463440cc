"""Files of mail: an mbox, or one .eml."""

import re
from collections.abc import Iterable, Iterator

from intently.formats.errors import FileError
from intently.mail import Mail, MailError, read_mail

# `From SENDER DATE`, which a line of a message's text is not.
ENVELOPE = re.compile(
    rb"(?:\xef\xbb\xbf)?From [^\r\n]{0,300}?\d:\d\d[^\r\n]{0,40}\d{4}[^\r\n]{0,40}(?:\r?\n|\r)"
)
QUOTED_FROM = re.compile(rb">++From ")
HEADERS = re.compile(rb"(?:[!-9;-~]++:[^\n]*+\n(?:[ \t][^\n]*+\n)*+)++")
MAIL_HEADER = re.compile(rb"^(?:(?:from|to):[^\n@]*+@|received:|message-id:|mime-version:)", re.I | re.M)


def is_mbox(head: bytes) -> bool:
    envelope = ENVELOPE.match(head := _start(head))
    return bool(envelope and HEADERS.match(head, envelope.end()))


def is_eml(head: bytes) -> bool:
    """It starts with headers, some of which only a mail has, and a blank line ends them."""
    head = _start(head)
    headers = HEADERS.match(head)
    if not headers or headers[0].count(b"\n") < 2:
        return False
    return head[headers.end() :][:1] in b"\n" and bool(MAIL_HEADER.search(headers[0]))


def _start(data: bytes) -> bytes:
    start = data[:100_000].removeprefix(b"\xef\xbb\xbf").lstrip()
    return start.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def mbox_messages(lines: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    """Each message after its place. The `mailbox` module would need a file, and one that it may write to."""
    where, number = "", 0
    message: list[bytes] = []
    for line_number, line in enumerate((line for chunk in lines for line in chunk.splitlines(True)), 1):
        if ENVELOPE.match(line):
            if where:
                yield where, b"".join(message)
            number += 1
            where, message = f"message {number}, line {line_number}", []
        else:
            message.append(line[1:] if QUOTED_FROM.match(line) else line)
    if where:
        yield where, b"".join(message)


def mail_at(where: str, data: bytes) -> Mail:
    try:
        return read_mail(data)
    except MailError as error:
        raise FileError(where, error.problem, code=error.code, cause=str(error.facts["cause"])) from None
