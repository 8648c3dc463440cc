"""`dry_run` and `if_revision` protect data, so a write that would ignore one of them is refused."""

from difflib import SequenceMatcher

from fastapi import Request

from intently.errors import Invalid

SAFEGUARDS = ("dry_run", "if_revision")
NEAR_MISS = 0.8  # of difflib's ratio: a slip or two, as in `dyr_run` and `if_version`


def refuse_ignored_safeguards(request: Request, path_format: str) -> None:
    for name in request.query_params:
        if (meant := _safeguard_like(name)) is None:
            continue
        operation = request.app.openapi()["paths"][path_format][request.method.lower()]
        honoured = {one["name"] for one in operation.get("parameters", ()) if one["in"] == "query"}
        if name not in honoured:
            advice = f"Did you mean {meant}?" if meant in honoured else f"This route has no {meant}."
            raise Invalid(
                f"The parameter {name!r} would be ignored, so nothing was written. {advice}",
                code="ignored_parameter",
                name=name,
            )


def _safeguard_like(name: str) -> str | None:
    given = _letters(name)
    for safeguard in SAFEGUARDS:
        wanted = _letters(safeguard)
        is_shortened = 2 * len(given) >= len(wanted) and wanted.startswith(given)
        if is_shortened or SequenceMatcher(None, given, wanted).ratio() >= NEAR_MISS:
            return safeguard
    return None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:100].lower()))
