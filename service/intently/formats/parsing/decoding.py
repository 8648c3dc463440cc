import codecs

from intently.formats.errors import FileError, place, quoted

SAVE_AS = "Save it as UTF-8 (in Excel, 'CSV UTF-8' or .xlsx), or pass encoding, such as cp1252 or utf-16."
# Python's codecs that are no file's encoding. Punycode takes quadratic time.
NOT_ENCODINGS = {"punycode", "idna", "unicode-escape", "raw-unicode-escape", "undefined"}


def check_encoding(encoding: str) -> None:
    try:
        known = codecs.lookup(encoding).name not in NOT_ENCODINGS and bool("a".encode(encoding))
    except (LookupError, ValueError):
        known = False
    if not known:
        raise FileError("", f"the encoding {quoted(encoding)} is unknown. Try utf-8, cp1252 or utf-16.")


def decode(name: str, data: bytes, encoding: str | None) -> str:
    try:
        text = data.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = f"the file is not {encoding or 'UTF-8'} text. {SAVE_AS}"
        raise FileError(place(name, f"line {line}"), problem) from None
    return text.removeprefix("\ufeff")
