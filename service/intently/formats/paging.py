"""Whether a JSON answer is one page of a longer list. Replacing a project with it would delete the rest."""

from typing import Any

from intently.formats.errors import quoted
from intently.formats.tables.columns import header_key

# As `header_key` spells them, so that `nextPageToken` and `next_page_token` are one.
OTHER_PAGE = {
    *("next", "nextcursor", "nextpage", "nextpagetoken", "nexttoken", "nexturl", "nextlink", "odatanextlink"),
    *("continuationtoken", "hasmore", "hasnext", "hasnextpage", "previous", "previouspage", "prev"),
}
TOTALS = {"total", "totalcount", "totalsize", "totalitems", "count", "matched"}
ENVELOPES = {"result", "pagination", "paging", "pageinfo", "meta", "links", "responsemetadata"}


def sign_of_other_pages(document: dict[str, Any]) -> str | None:
    """What in the document says so, in words."""
    inner = [
        value for key, value in document.items() if isinstance(value, dict) and header_key(key) in ENVELOPES
    ]
    fields = [field for part in (document, *inner) for field in part.items()]
    held = max((len(value) for _, value in fields if isinstance(value, list)), default=None)
    for key, value in fields if held is not None else ():
        if header_key(key) in OTHER_PAGE and value:
            return f"it has {quoted(key)}"
        if header_key(key) in TOTALS and type(value) is int and value > (held or 0):
            return f"its {quoted(key)} is {value:,}, and it holds {held:,}"
    return None
