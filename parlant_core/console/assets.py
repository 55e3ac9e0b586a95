"""The style sheets, scripts and icons, each named by its content so that browsers may keep it."""

from __future__ import annotations

import hashlib
from functools import cache
from importlib.resources import files

from starlette.responses import Response

from parlant_core.errors import NotFound

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def address(name: str) -> str:
    return f"/console/static/{_version()}/{name}"


def response(version: str, name: str) -> Response:
    if name not in _files():
        raise NotFound(f"the console has no file named {name!r}")
    headers = {"Cache-Control": "max-age=31536000, immutable"} if version == _version() else None
    return Response(_files()[name], headers=headers, media_type=_MEDIA_TYPES[_suffix(name)])


@cache
def _files() -> dict[str, bytes]:
    folder = files("parlant_core.console") / "static"
    return {f.name: f.read_bytes() for f in folder.iterdir() if _suffix(f.name) in _MEDIA_TYPES}


@cache
def _version() -> str:
    return hashlib.sha256(b"".join(body for _, body in sorted(_files().items()))).hexdigest()[:10]


def _suffix(name: str) -> str:
    return name.rpartition(".")[2]
