"""The manual's pages, as a Markdown parser reads them."""

import re
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
_PLACES = ["*.md", "docs/*.md", "examples/*.md", "benchmarks/**/*.md", "models/**/*.md"]
PAGES = [str(path.relative_to(ROOT)) for place in _PLACES for path in sorted(ROOT.glob(place))]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def tokens(page):
    return MarkdownIt().enable("table").parse(read(page))


def spans(page):
    return [span for token in tokens(page) for span in token.children or []]


def links(page):
    return [
        span.attrs.get("href") or span.attrs["src"]
        for span in spans(page)
        if span.type in ("link_open", "image")
    ]


def anchors(page):
    """As GitHub makes them of headings."""
    parsed = tokens(page)
    headings = [parsed[place + 1] for place, token in enumerate(parsed) if token.type == "heading_open"]
    titles = ["".join(span.content for span in heading.children) for heading in headings]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def sessions(page):
    """Each `sh` block, with the `json` or `text` block that shows its output, if that comes next."""
    blocks = [token for token in tokens(page) if token.type == "fence"]
    return [
        (block.content, after if after and after.info in ("json", "text") else None)
        for block, after in pairwise([*blocks, None])
        if block.info == "sh"
    ]
