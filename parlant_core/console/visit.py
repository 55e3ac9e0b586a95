"""One request to the console, and the ways of answering it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from parlant_core.api.backend import Backend
from parlant_core.console import credentials, rendering
from parlant_core.text import storable

_MAX_NUMBER = 2**31 - 1


class Refusal(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass
class Visit:
    request: Request
    backend: Backend
    admin_key: str | None = field(repr=False)
    cookie: str = field(repr=False)
    form: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def by_script(self) -> bool:
        """The page's script made the request, and will show the outcome in place."""
        return "x-console" in self.request.headers

    def path(self, name: str) -> str:
        return storable(self.request.path_params[name])

    def query(self, name: str) -> str:
        return storable(self.request.query_params.get(name, "")).strip()

    def number(self, name: str) -> int | None:
        text = str(self.request.path_params.get(name, self.query(name)))
        if not text:
            return None
        if not (text.isdecimal() and len(text) <= 10 and int(text) <= _MAX_NUMBER):
            raise Refusal(400, f"“{name}” in the address must be a whole number.")
        return int(text)

    def render(self, template: str, **values: Any) -> str:
        token = credentials.csrf_token(self.cookie)
        return rendering.render(template, csrf=token, has_key=bool(self.admin_key), **values)

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        return HTMLResponse(self.render(template, **values), status)

    def done(self, next_page: str, notice: str = "") -> Response:
        """The answer to a form that has done its work."""
        if self.by_script:
            return JSONResponse({"notice": notice})
        return RedirectResponse(next_page, 303)


Handler: TypeAlias = Callable[[Visit], Awaitable[Response]]
