"""A raw mail as its subject and its text. Attachments are not read."""

import email
import re
from dataclasses import dataclass, field
from email import errors as defects
from email.header import decode_header
from email.message import EmailMessage, Message
from typing import Any

from intently.charsets import is_charset
from intently.errors import Invalid
from intently.html_text import MAX_HTML_DEPTH, html_to_text

MAX_BYTES = 36 * 2**20  # what 25 MB of attachments take in base64
MAX_LINES = 600_000
MAX_PARTS = 1000
MAX_DEPTH = 20
MAX_HEADER_CHARACTERS = 4000  # of one that is read: parsing its parameters takes quadratic time
MAX_TEXT_BYTES = 4 * 2**20  # of a part that is read
SHOWN_HEADERS = ("message-id", "date", "from", "to")

_ENCODED_WORD = r"=\?[\w*.:-]++\?[bBqQ]\?[ ->@-~]*+\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*+{_ENCODED_WORD})*+", re.ASCII)
# Mail programs name a charset, and send what its superset holds.
_SUPERSETS = {
    **dict.fromkeys(["us-ascii", "ascii", "unknown-8bit"], "utf-8"),
    **dict.fromkeys(["gb2312", "gbk", "x-gbk"], "gb18030"),
    **dict.fromkeys(["euc-kr", "ks_c_5601-1987"], "cp949"),
    **dict.fromkeys(["shift_jis", "x-sjis", "windows-31j"], "cp932"),
    **dict.fromkeys(["tis-620", "windows-874"], "cp874"),
    "iso-8859-1": "cp1252",
    "iso-8859-8-i": "iso-8859-8",
    "unicode-1-1-utf-7": "utf-7",
}


class MailError(Invalid):
    """`cause` is not_a_mail, too_large, too_many_parts, too_deep, broken or unknown_charset."""

    code = "bad_mail"

    def __init__(self, cause: str, problem: str, **facts: Any) -> None:
        super().__init__(problem[:1].upper() + problem[1:], cause=cause, **facts)
        self.problem = problem


@dataclass(frozen=True)
class Mail:
    """The subject and the text may each be empty."""

    subject: str
    text: str
    automatic: bool  # it says that a program sent it: RFC 3834, or a delivery report
    headers: dict[str, str] = field(default_factory=dict, compare=False)  # SHOWN_HEADERS

    def as_bytes(self) -> bytes:
        """A mail that reads as this one does, without the attachments."""
        message = EmailMessage()
        message["Subject"] = self.subject
        message["Auto-Submitted"] = "auto-generated" if self.automatic else "no"
        message.set_content(self.text, cte="base64")
        return message.as_bytes()


def read_mail(source: bytes | Message) -> Mail:
    """Raises `MailError`, and nothing else."""
    message = _parse(source) if isinstance(source, bytes) else source
    if not message.keys() and isinstance(source, bytes):
        raise MailError("not_a_mail", "this is no mail: it does not start with headers such as 'Subject:'.")
    is_automatic = (
        _header(message, "auto-submitted").lower().replace(";", " ").replace("(", " ").split()[:1]
        not in ([], ["no"])
        or message.get_content_type() == "multipart/report"
        or _header(message, "precedence").lower() == "auto_reply"
        or "x-autoreply" in message
    )
    headers = {name: _header(message, name) for name in SHOWN_HEADERS}
    return Mail(_header(message, "subject"), _storable(_body(message, 0)).strip(), is_automatic, headers)


def _parse(data: bytes) -> Message:
    if len(data) > MAX_BYTES or max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        problem = f"the mail has more than {MAX_BYTES // 2**20} MB or {MAX_LINES:,} lines."
        raise MailError("too_large", f"{problem} Remove its attachments.", limit=MAX_BYTES)
    parts = 0

    class LimitedPart(Message):
        """Stops the parser where a limit is passed."""

        depth = 0

        def attach(self, payload: Any) -> None:
            nonlocal parts
            if (parts := parts + 1) > MAX_PARTS:
                problem = f"the mail has more than {MAX_PARTS:,} parts."
                raise MailError("too_many_parts", problem, limit=MAX_PARTS)
            payload.depth = _deeper(self.depth)
            super().attach(payload)

        def set_raw(self, name: str, value: Any) -> None:
            if name.lower().startswith("content-") and len(value) > MAX_HEADER_CHARACTERS:
                problem = f"a Content- header of the mail has more than {MAX_HEADER_CHARACTERS:,} characters."
                raise MailError("too_large", problem, limit=MAX_HEADER_CHARACTERS)
            super().set_raw(name, value)

    try:
        return email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n"), LimitedPart)
    except (ValueError, TypeError):
        raise MailError("broken", "the mail's Content-Type header cannot be read.") from None


def _deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise MailError("too_deep", f"the mail's parts are nested over {MAX_DEPTH} deep.", limit=MAX_DEPTH)
    return depth + 1


def _body(part: Message, depth: int) -> str:
    kind, subtype = part.get_content_maintype(), part.get_content_subtype()
    if part.get_content_disposition() == "attachment":
        return ""
    if kind == "text" and subtype in ("plain", "html"):
        text = _decoded_payload(part)
        try:
            return html_to_text(text) if subtype == "html" else text
        except RecursionError:
            problem = f"the mail's HTML is nested over {MAX_HTML_DEPTH:,} deep."
            raise MailError("too_deep", problem, limit=MAX_HTML_DEPTH) from None
    if kind != "multipart":
        return ""
    children: Any = part.get_payload()
    if not isinstance(children, list):
        raise MailError("broken", "the mail is multipart, but no part starts with its boundary.")
    if subtype == "alternative":
        children = sorted(children, key=lambda child: child.get_content_type() != "text/plain")
    texts = filter(None, (_body(child, _deeper(depth)).strip() for child in children))
    # A text with a picture in it comes as several parts. In any other kind, the first is the message.
    return "\n\n".join(texts) if subtype == "mixed" else next(texts, "")


def _decoded_payload(part: Message) -> str:
    try:
        charset = _codec(part.get_content_charset())
        data: Any = part.get_payload(decode=True) or b""
    except (ValueError, TypeError):
        raise MailError("broken", "the mail's Content-Type header cannot be read.") from None
    if len(data) > MAX_TEXT_BYTES:
        problem = f"the mail's text has more than {MAX_TEXT_BYTES // 2**20} MB."
        raise MailError("too_large", problem, limit=MAX_TEXT_BYTES)
    if any(isinstance(defect, defects.InvalidBase64LengthDefect) for defect in part.defects):
        raise MailError("broken", "the mail's text is not valid base64. It may be cut short.")
    # A message that was made from a string holds its characters already.
    held = vars(part)["_payload"]
    if isinstance(held, str) and not held.isascii() and held == held.encode(errors="replace").decode():
        return held
    return str(data.decode(charset, "replace"))


def _header(message: Message, name: str) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name), "")
    # Bytes outside an encoded word are UTF-8 (RFC 6532).
    value = str(raw)[:MAX_HEADER_CHARACTERS].encode(errors="surrogateescape").decode(errors="replace")
    return " ".join(_storable(_ENCODED_WORDS.sub(_decoded_words, value)).split())


def _decoded_words(match: re.Match[str]) -> str:
    try:
        words = decode_header(" ".join(match[0].split()))
    except defects.HeaderParseError:
        return match[0]
    return "".join(word.decode(_codec(charset), "replace") for word, charset in words)


def _codec(charset: str | None) -> str:
    name = (charset or "utf-8").partition("*")[0]  # a language may follow (RFC 2231)
    if not is_charset(codec := _SUPERSETS.get(name, name)):
        raise MailError("unknown_charset", f"the mail's charset {name[:60]!r} is unknown.")
    return codec


def _storable(text: str) -> str:
    return (
        text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\0", "").removeprefix("\ufeff")
    )
