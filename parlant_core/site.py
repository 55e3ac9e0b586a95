"""Everything behind the server's port: the REST API, and the console beside it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

    from parlant_core.api.backend import Backend


class Site:
    """Each part is built at its first request, since many servers never get one."""

    def __init__(self, backend: Backend, admin_key: str | None) -> None:
        self._backend = backend
        self._admin_key = admin_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope["path"] in ("/", "/console") or scope["path"].startswith("/console/")
        await (self.console if is_page else self.api)(scope, receive, send)

    @cached_property
    def api(self) -> ASGIApp:
        from parlant_core.api.app import create_app

        return create_app(self._backend, self._admin_key)

    @cached_property
    def console(self) -> ASGIApp:
        from parlant_core.console.app import create_console

        return create_console(self._backend, self._admin_key)
