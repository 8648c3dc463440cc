"""The text that an HTML mail shows, with its lines, and with `>` before what it quotes."""

from lxml import etree

MAX_HTML_DEPTH = 1000  # each stray end tag makes the parser search all the open elements
_CHUNK = 2**16

_UNSEEN = {"head", "title", "style", "script", "template"}
_PARAGRAPHS = {"p", "blockquote", "pre", "hr", "table", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6"}
_LINES = {"div", "li", "tr", "dt", "dd", "section", "article", "header", "footer", "address", "center"}


def html_to_text(html: str) -> str:
    """Raises `RecursionError` if its elements are nested too deeply."""
    parser = etree.HTMLParser(target=_TextWriter(), encoding="utf-8", huge_tree=True)
    data = html.encode(errors="replace") + b"\n"
    for start in range(0, len(data), _CHUNK):  # the parser stops only between chunks
        parser.feed(data[start : start + _CHUNK])
    return str(parser.close())


class _TextWriter:
    """A target of lxml's parser, so that no tree is built."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._pieces: list[str] = []
        self._depth = self._unseen = self._quotes = self._preformatted = 0

    def start(self, tag: str, attributes: object) -> None:
        if tag == "br":
            self._end_line(keep_blank=True)
        self._enter(tag, 1)

    def end(self, tag: str) -> None:
        self._enter(tag, -1)

    def data(self, text: str) -> None:
        if not self._unseen:
            first, *others = text.split("\n") if self._preformatted else [text]
            self._pieces.append(first)
            for line in others:
                self._end_line(keep_blank=True)
                self._pieces.append(line)

    def close(self) -> str:
        self._end_line(keep_blank=False)
        return "\n".join(self._lines).strip()

    def _enter(self, tag: str, step: int) -> None:
        self._depth += step
        if self._depth > MAX_HTML_DEPTH:
            raise RecursionError
        if tag in _PARAGRAPHS or tag in _LINES:
            self._end_line(keep_blank=False)
        if tag in _PARAGRAPHS:
            self._end_line(keep_blank=True)
        if tag in ("td", "th"):
            self._pieces.append(" ")
        self._unseen += step * (tag in _UNSEEN)
        self._quotes += step * (tag == "blockquote")
        self._preformatted += step * (tag == "pre")

    def _end_line(self, *, keep_blank: bool) -> None:
        line, self._pieces = " ".join("".join(self._pieces).split()), []
        if line:
            self._lines.append(f"> {line}" if self._quotes else line)
        elif keep_blank and self._lines and self._lines[-1]:
            self._lines.append("")
