"""Taking the HTML out of a text, so that all the rest keeps its place."""

import html
import re

_IS_HTML = re.compile(r"</(?:p|div|td|span|b|i|a|li|body|html|blockquote)>|<br\s?/?>", re.IGNORECASE)
_TAG = re.compile(r"<(/?)([a-z][\w:]*+|!doctype)[^<>]*+>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_BLOCKS = {"p", "div", "td", "th", "tr", "li", "br", "hr", "pre", "table", *(f"h{n}" for n in range(1, 7))}
_HIDDEN = {"head", "style", "script"}


def without_markup(text: str) -> str:
    """Of the same length. A block ends a paragraph, and the lines of a `blockquote` start with ">"."""
    text = _COMMENT.sub(lambda found: " " * len(found[0]), text) if "<!--" in text else text
    if not _IS_HTML.search(text):
        return text
    parts, done, hidden, quotes = [], 0, 0, 0
    for tag in _TAG.finditer(text):
        between, name, step = text[done : tag.start()], tag[2].lower(), -1 if tag[1] else 1
        parts.append(" " * len(between) if hidden else between.replace("\n", " ") if quotes else between)
        hidden = max(0, hidden + step * (name in _HIDDEN))
        quotes = max(0, quotes + step * (name == "blockquote"))
        breaks = ("\n>" if quotes else "\n\n") if name in _BLOCKS or name == "blockquote" else ""
        parts.append(breaks.ljust(len(tag[0])))
        done = tag.end()
    return _ENTITY.sub(
        lambda found: html.unescape(found[0]).ljust(len(found[0])), "".join(parts) + text[done:]
    )
