"""The HTTP port."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from parlant_core.backoff import wait_for
from parlant_core.errors import SetupError

_GRACE_SECONDS = 3


class _Uvicorn(uvicorn.Server):
    """Stops on an event. Uvicorn polls a flag instead, ten times a second."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.stopping = asyncio.Event()

    async def main_loop(self) -> None:
        # A tick refreshes the Date header.
        while not await self.on_tick(0) and not await wait_for(self.stopping, 1):
            pass

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        # A connection that was just accepted takes a moment to appear in the state.
        await asyncio.sleep(0.005)
        for connection in list(self.server_state.connections):
            connection.shutdown()
        if requests := self.server_state.tasks:
            await asyncio.wait(requests, timeout=_GRACE_SECONDS)
            for request in requests:
                request.cancel()
            await asyncio.gather(*requests, return_exceptions=True)
        await asyncio.sleep(0)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Our server handles signals, since it has more than the port to shut down."""
        yield


class HttpListener:
    def __init__(self, app: ASGIApp, host: str, port: int, prefix: str = "PARLANT_") -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family, backlog=2048)
        except OSError as error:
            reason = f"cannot listen on {host}:{port}: {error.strerror}"
            raise SetupError(f"{reason}. Choose another {prefix}PORT or {prefix}HOST.") from None
        # asyncio does this only for sockets that it made; without it, responses stall for 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
        )
        self._server = _Uvicorn(config)

    async def start(self) -> None:
        self._task = asyncio.create_task(self._server.serve([self._socket]))

    async def stop(self) -> None:
        self._server.stopping.set()
        await self._task
