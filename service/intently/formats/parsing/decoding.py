import json

from intently.charsets import is_charset
from intently.formats.errors import FileError, place, quoted

# What Excel's plain "CSV" is in the Americas and western Europe, central Europe, Russia, Japan and China.
USUAL_ENCODINGS = ["cp1252", "cp1250", "cp1251", "shift_jis", "gb18030"]


def check_encoding(encoding: str) -> None:
    if not is_charset(encoding):
        problem = f"the encoding {quoted(encoding)} is unknown. Try utf-8, cp1252 or utf-16."
        raise FileError("", problem, option="encoding", choices=USUAL_ENCODINGS)


def decode(name: str, data: bytes, encoding: str | None) -> str:
    """The Unicode encodings can be told apart for certain. The others cannot, so they are never guessed."""
    try:
        text = data.decode(encoding or json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise not_decodable(place(name, f"line {line}"), encoding or error.encoding.upper()) from None
    return text.removeprefix("\ufeff")


def not_decodable(where: str, encoding: str) -> FileError:
    return FileError(
        where,
        f"the file is not {encoding} text. Save it as UTF-8 (in Excel, 'CSV UTF-8' or .xlsx), or pass the "
        "option encoding: Excel's plain 'CSV' is usually cp1252.",
        option="encoding",
        choices=USUAL_ENCODINGS,
    )
