"""Cutting a message into sentences, each with what its layout says of it. None is left out."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import quotequail
import regex

from intently_models.text.markup import without_markup

Span = tuple[int, int]
Kind = Literal["body", "subject", "header", "quote", "forward", "signature", "code"]

WRAPPED_LINE = 50  # characters: a line this long that ends in no full stop goes on in the next
_LONGEST_HEADER = 200

_FIELD = regex.compile(r"\*?\p{L}[\p{L}\p{M} -]{0,20}[:：]")  # "Sent:", in any language
_OF_A_MAIL = re.compile(r"@|\d[:.]\d\d\b|\b(19|20)\d\d\b|^\*?(sent|subject):", re.IGNORECASE)
_SUBJECT = re.compile(r"\s*+(?:(?:subject|betreff|objet|asunto|re|fwd?|aw|wg):\s*+)++", re.IGNORECASE)
_FORWARD = re.compile(
    r"forward|weitergeleitet|transféré|réexpédié|reenviado|^(\w+: )?(fwd?|wg):", re.IGNORECASE
)
_QUOTE_MARKS = re.compile(r"^[ \t]*+>[> \t]*+", re.MULTILINE)
# A run of marks is tried from its first alone, or the time would be quadratic in its length.
_SENTENCE_END = regex.compile(
    r"(?<![.!?…؟।])(?:[!?…؟।]|(?<!\b(?:mr|mrs|ms|dr|st|vs|e\.g|i\.e|[ap]\.m|\p{L}))\.)"
    r"[.!?…؟।]*+[\"')\]”’]{0,3}+(?=\s)|[。！？]++",
    regex.IGNORECASE,
)


class Segment(NamedTuple):
    span: Span
    kind: Kind


class Layout(NamedTuple):
    visible: str  # the text with spaces in place of its markup, so that places stay the same
    windows: list[list[Segment]]  # neighbours of one kind, as many as the encoder reads at once


def lay_out(text: str, window_bytes: int, subject_length: int = 0) -> Layout:
    """The text's first so many characters are a subject that was sent apart."""
    body = without_markup(text[subject_length:])
    kinds = _kinds([" ".join(line.split())[:_LONGEST_HEADER] for line in body.split("\n")])
    lines = _QUOTE_MARKS.sub(lambda marks: " " * len(marks[0]), body).split("\n")
    if subject_length:
        lines, kinds = [text[: subject_length - 1], *lines], ["subject", *kinds]
    blocks: list[Segment] = []
    visible, start, goes_on = [], 0, False
    for line, kind in zip(lines, kinds, strict=True):
        if kind == "subject" and (prefix := _SUBJECT.match(line)):
            line = line[prefix.end() :].rjust(len(line))
        if goes_on and line.strip() and blocks[-1].kind == kind:
            blocks[-1] = Segment((blocks[-1].span[0], start + len(line)), kind)
        else:
            blocks.append(Segment((start, start + len(line)), kind))
        visible.append(line)
        start, goes_on = start + len(line) + 1, len(line.strip()) >= WRAPPED_LINE
    shown = "\n".join(visible)
    if not shown.strip():  # nothing but markup
        shown, blocks = text, [Segment((0, len(text)), "body")]
    segments = [
        Segment(span, kind) for block, kind in blocks for span in _sentences(shown, block, window_bytes)
    ]
    return Layout(shown, list(_windows(shown, segments or blocks[:1], window_bytes)))


def _kinds(lines: Sequence[str]) -> list[Kind]:
    if len(lines) == 1:
        return ["body"]
    headers = _header_lines(lines)
    end = _start_of_earlier_mail(lines, headers)
    kinds: list[Kind] = []
    in_code = is_signed = False
    for place, line in enumerate(lines[:end]):
        is_fence = line.startswith("```")
        in_code ^= is_fence and line.count("```") == 1
        is_signed |= line == "--"
        marks: dict[Kind, object] = {
            "code": in_code or is_fence,
            "quote": line.startswith(">"),
            "signature": is_signed,
            "subject": (place == 0 or place in headers) and _SUBJECT.match(line),
            "header": place in headers,
        }
        kinds.append(next((kind for kind, is_so in marks.items() if is_so), "body"))
    earlier = [line for line in lines[end:] if line]
    titles = [*lines[:1], *earlier[:1], *filter(_SUBJECT.match, earlier[:8])]
    if any(map(_FORWARD.search, titles)):
        return kinds + ["forward"] * (len(lines) - end)
    # Where the quoted lines are marked, an answer may stand below or between them.
    is_marked, has_begun = any(line.startswith(">") for line in earlier[:4]), False
    for line in lines[end:]:
        has_begun |= line.startswith(">")
        kinds.append("body" if is_marked and has_begun and not line.startswith(">") else "quote")
    return kinds


def _header_lines(lines: Sequence[str]) -> set[int]:
    """Two or more fields in a row, one of which has an address, a date or a time."""
    places: set[int] = set()
    filled = [place for place, line in enumerate(lines) if line]
    for is_field, run in groupby(filled, lambda place: bool(_FIELD.match(lines[place]))):
        if is_field and len(own := list(run)) > 1 and any(_OF_A_MAIL.search(lines[place]) for place in own):
            places.update(own)
    return places


def _start_of_earlier_mail(lines: Sequence[str], headers: set[int]) -> int:
    """The line that introduces it, or the number of lines."""
    (_, own), *quote = quotequail.quote("\n".join(lines), limit=len(lines) + 1, quote_intro_line=True)
    end = own.count("\n") + bool(own) if quote else len(lines)
    first = next((place for place, line in enumerate(lines) if line and place not in headers), len(lines))
    return min([end, *(place for place in headers if place > first)])


def _sentences(text: str, span: Span, most_bytes: int) -> Iterator[Span]:
    """A lower-case letter may start one, as it does in chats. One that is too long is cut between words."""
    start, end = span
    for cut in [*(found.end() for found in _SENTENCE_END.finditer(text, start, end)), end]:
        while start < cut:
            piece = text[start : min(cut, start + most_bytes)].encode()[:most_bytes].decode(errors="ignore")
            if start + len(piece) < cut and (space := piece.rfind(" ")) > len(piece) // 2:
                piece = piece[:space]
            if content := piece.strip():
                first = start + len(piece) - len(piece.lstrip())
                yield first, first + len(content)
            start += len(piece)


def _windows(text: str, segments: Sequence[Segment], most_bytes: int) -> Iterator[list[Segment]]:
    window: list[Segment] = []
    used = 0
    for segment in segments:
        size = len(text[slice(*segment.span)].encode()) + 1
        if window and (used + size > most_bytes + 1 or segment.kind != window[0].kind):
            yield window
            window, used = [], 0
        window.append(segment)
        used += size
    yield window
