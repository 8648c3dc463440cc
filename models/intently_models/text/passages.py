"""Cutting a message into sentences, and leaving out what its layout shows not to be the sender's words."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import quotequail
import regex

from intently_models.text.markup import without_markup

Span = tuple[int, int]

WRAPPED_LINE = 50  # characters: a line this long that ends in no full stop goes on in the next
WINDOW, UNSPACED_WINDOW = 300, 100  # characters of a sentence that never ends
MOST_FORWARDS = 3  # inside one another
_LONGEST_HEADER = 200

_HEADER = re.compile(
    r"\*?(from|to|cc|bcc|sent|date|reply-to|von|an|gesendet|datum|de|para|à):", re.IGNORECASE
)
_SUBJECT = re.compile(r"\s*(?:(?:subject|betreff|objet|asunto|re|fwd?|aw|wg):\s*)+", re.IGNORECASE)
_FORWARD = re.compile(
    r"forward|weitergeleitet|transféré|réexpédié|reenviado|^(\w+: )?(fwd?|wg):", re.IGNORECASE
)
_SENTENCE_END = regex.compile(
    r"(?<!\b(?:mr|mrs|ms|dr|st|vs|e\.g|i\.e|[ap]\.m|\p{L}))\.[.!?…\"')\]”’]*+(?=\s)"
    r"|[!?…؟।][.!?\"')\]”’]*+(?=\s)|[。！？]++",
    regex.IGNORECASE,
)
_LETTER = regex.compile(r"\p{L}")
_CONTENT = regex.compile(r"[\p{L}\p{N}\"'(¿¡$€£]")


class Passage(NamedTuple):
    span: Span
    forwarded: bool


class Layout(NamedTuple):
    visible: str  # the text with spaces in place of what is left out, so that places stay the same
    passages: list[Passage]


class _Line(NamedTuple):
    start: int
    text: str


def split_passages(text: str) -> Layout:
    """Quoted replies, signatures, headers and fenced code are left out, unless there is nothing else."""
    visible = without_markup(text)
    lines = [_Line(found.start(), found[0]) for found in re.finditer(r"^.*$", visible, re.MULTILINE)]
    layout = _laid_out(len(text), list(_own_lines(lines, 0)))
    if not layout.passages:
        layout = _laid_out(len(text), [(_unquoted(line), False) for line in lines])
    return layout


def _own_lines(lines: Sequence[_Line], depth: int) -> Iterator[tuple[_Line, bool]]:
    """Each with whether it is forwarded."""
    end = _quote_start(lines)
    in_code = False
    for line in lines[:end]:
        if line.text.strip() == "--":
            break
        is_fence = line.text.lstrip().startswith("```")
        in_code ^= is_fence and line.text.count("```") == 1
        if not (in_code or is_fence or _is_quoted(line) or _HEADER.match(line.text.lstrip())):
            yield line, depth > 0
    quote = lines[end:]
    marks = [*lines[:1], *quote[:1], *(line for line in quote[:8] if _SUBJECT.match(line.text))]
    if quote and any(_FORWARD.search(line.text[:_LONGEST_HEADER]) for line in marks[end == 0 :]):
        if depth < MOST_FORWARDS:
            yield from _own_lines([_unquoted(line) for line in quote[1:]], depth + 1)
    elif any(map(_is_quoted, quote[:4])):  # an answer may stand below the quote, or between its parts
        first = next(place for place, line in enumerate(quote) if _is_quoted(line))
        if depth < MOST_FORWARDS:
            below = [line for line in quote[first:] if not _is_quoted(line)]
            yield from ((line, depth > 0) for line, _ in _own_lines(below, MOST_FORWARDS))


def _quote_start(lines: Sequence[_Line]) -> int:
    """The line that introduces an older mail, or the number of lines."""
    heads = [line.text.strip()[:_LONGEST_HEADER] for line in lines]
    (_, own), *quote = quotequail.quote("\n".join(heads), limit=len(heads) + 1, quote_intro_line=True)
    end = own.count("\n") + bool(own) if quote else len(lines)
    seen_text = False
    for place, head in enumerate(heads[:end]):  # Outlook introduces it with nothing but its headers
        if seen_text and _HEADER.match(head) and any(map(_HEADER.match, heads[place + 1 : place + 3])):
            return place
        seen_text |= bool(head) and not _HEADER.match(head) and not _SUBJECT.match(head)
    return end


def _is_quoted(line: _Line) -> bool:
    return line.text.lstrip().startswith(">")


def _unquoted(line: _Line) -> _Line:
    return _Line(line.start, line.text.replace(">", " ", 1)) if _is_quoted(line) else line


def _laid_out(length: int, lines: Sequence[tuple[_Line, bool]]) -> Layout:
    parts, done = [], 0
    blocks: list[Passage] = []
    goes_on = False
    for (start, text), forwarded in lines:
        if subject := _SUBJECT.match(text):
            text = text[subject.end() :].rjust(len(text))
        parts += ["\n".rjust(start - done) if start > done else "", text]
        if goes_on and start == done + 1 and text.strip():
            blocks[-1] = Passage((blocks[-1].span[0], start + len(text)), forwarded)
        else:
            blocks.append(Passage((start, start + len(text)), forwarded))
        done, goes_on = start + len(text), len(text.strip()) >= WRAPPED_LINE and not subject
    visible = "".join(parts).ljust(length)
    passages = [Passage(span, one.forwarded) for one in blocks for span in sentences(visible, one.span)]
    return Layout(visible, passages)


def sentences(text: str, span: Span) -> Iterator[Span]:
    """A lower-case letter may start one, as it does in chats."""
    start, end = span
    for cut in [*(found.end() for found in _SENTENCE_END.finditer(text, start, end)), end]:
        if _LETTER.search(text, start, cut) and (first := _CONTENT.search(text, start, cut)):
            yield from _windows(text, first.start(), start + len(text[start:cut].rstrip()))
        start = cut


def _windows(text: str, start: int, end: int) -> Iterator[Span]:
    """They overlap by a third, so that a request lies whole in one."""
    while True:
        size = WINDOW if text.count(" ", start, start + UNSPACED_WINDOW) > 3 else UNSPACED_WINDOW
        if end - start <= size:
            yield start, end
            return
        if _LETTER.search(text, start, start + size):
            yield start, _word_end(text, start + size)
        start = _word_end(text, start + 2 * size // 3)


def _word_end(text: str, place: int) -> int:
    space = text.rfind(" ", place - 20, place)
    return space if space > 0 else place
