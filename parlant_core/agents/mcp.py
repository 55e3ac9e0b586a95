"""Tools that live on an MCP server."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from parlant_core.agents.tools import InvalidArguments, Prepared, Tool, ToolContext
from parlant_core.errors import SetupError
from parlant_core.models.chat import ToolSpec

if TYPE_CHECKING:
    import mcp


class RemoteToolError(Exception):
    pass


async def mcp_tools(
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    consequential: Collection[str] = (),
    allow_unverified: Collection[str] = (),
    private: Collection[str] = (),
    timeout: float = 60,
) -> dict[str, Tool]:
    """A Streamable HTTP server's tools by name. The options list the tools that they apply to.

    Each call carries the `ToolContext` in its `_meta`, under "parlant".
    """
    try:
        import mcp  # noqa: F401
    except ImportError:
        raise SetupError("MCP tools need `pip install 'parlant-channels[mcp]'`") from None
    server = _Server(url, dict(headers or {}), timeout)
    try:
        listed = await server.list_tools()
    except RemoteToolError as error:
        raise SetupError(f"cannot list the MCP server's tools: {error}") from None
    if unknown := {*consequential, *allow_unverified, *private} - {tool.name for tool in listed}:
        raise SetupError(f"the MCP server has no tool named {min(unknown)!r}")
    return {
        tool.name: Tool(
            # MCP allows dots and slashes in names, and model providers do not.
            ToolSpec(
                re.sub(r"[^\w-]", "_", tool.name, flags=re.ASCII)[:64],
                tool.description or "",
                tool.input_schema,
            ),
            partial(server.prepare, tool),
            consequential=tool.name in consequential,
            allow_unverified=tool.name in allow_unverified,
            private=tool.name in private,
            timeout=timeout,
        )
        for tool in listed
    }


class _Server:
    """Connects for each call, so that the server can restart without us."""

    def __init__(self, url: str, headers: dict[str, str], timeout: float) -> None:
        self._url = url
        self._headers = headers
        self._timeout = timeout

    async def list_tools(self) -> list[mcp.Tool]:
        async with self._connect() as client:
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
        return tools

    def prepare(self, tool: mcp.Tool, arguments: dict[str, Any]) -> Prepared:
        import jsonschema
        import referencing

        try:
            # An empty registry, so that a schema's references are never fetched.
            jsonschema.validate(arguments, tool.input_schema, registry=referencing.Registry())
        except jsonschema.ValidationError as error:
            raise InvalidArguments(error.message) from None
        return Prepared(arguments, partial(self._call, tool.name, arguments))

    async def _call(self, name: str, arguments: dict[str, Any], context: ToolContext) -> Any:
        async with self._connect() as client:
            result = await client.call_tool(
                name, arguments, meta=cast(Any, {"parlant": asdict(context)})
            )
        text = "\n".join(part.text for part in result.content if part.type == "text")
        if result.is_error:
            raise RemoteToolError(text)
        return text if result.structured_content is None else result.structured_content

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[mcp.Client]:
        import httpx2
        from mcp import Client
        from mcp.client.streamable_http import streamable_http_client

        try:
            async with (
                httpx2.AsyncClient(headers=self._headers, timeout=self._timeout) as http,
                Client(streamable_http_client(self._url, http_client=http)) as client,
            ):
                yield client
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            raise RemoteToolError(f"{type(error).__name__}: {error}") from None
