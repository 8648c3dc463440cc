"""The console's static files. They are public: whatever they show comes through the API, with a key."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fastapi import HTTPException, Request, Response

from intently.api.routing import needs, new_router

router = new_router("console")

_FOLDER = Path(__file__).parents[1] / "console"
# Not from `mimetypes`: Windows's registry can call a script text/plain, and browsers then refuse it.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",  # so no string can be parsed as markup, even by mistake
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # always revalidated, so that an upgrade never mixes two releases' modules
}


class _Asset(NamedTuple):
    content: bytes
    media_type: str
    etag: str


@router.get("/", include_in_schema=False)
@needs(None)
async def console_page(request: Request) -> Response:
    return await console_asset("index.html", request)


@router.get("/console/{path:path}", include_in_schema=False)
@needs(None)
async def console_asset(path: str, request: Request) -> Response:
    asset = _assets().get(path)
    if asset is None:
        raise HTTPException(404)
    headers = _HEADERS | {"ETag": asset.etag}
    if asset.etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(asset.content, headers=headers, media_type=asset.media_type)


@cache
def _assets() -> dict[str, _Asset]:
    """A request picks from this table, so its path never reaches the file system."""
    assets = {}
    for file in _FOLDER.rglob("*"):
        if media_type := _MEDIA_TYPES.get(file.suffix):
            content = file.read_bytes()
            etag = f'"{hashlib.sha256(content).hexdigest()[:32]}"'
            assets[file.relative_to(_FOLDER).as_posix()] = _Asset(content, media_type, etag)
    return assets
