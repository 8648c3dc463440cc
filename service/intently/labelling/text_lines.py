from collections.abc import Iterator
from pathlib import Path

from intently.formats.parsing.decoding import not_decodable


def text_lines(path: Path, encoding: str) -> Iterator[str]:
    """With their ends. Bytes that are no text come as surrogates, so that their line can be named."""
    number = 0
    try:
        with path.open(encoding=encoding, errors="surrogateescape", newline="") as stream:
            for number, line in enumerate(stream, 1):
                line.encode()
                yield line.removeprefix("\ufeff") if number == 1 else line
    except UnicodeError:
        raise not_decodable(f"line {number}", encoding.removesuffix("-sig").upper()) from None
