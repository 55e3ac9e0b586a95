"""Fetches a message's files. One that cannot be had becomes a note, and the text goes on."""

import asyncio
import logging
from collections.abc import Sequence

import aiohttp
from yarl import URL

from parlant_adapters.slack.api import Api, Json
from parlant_adapters.slack.settings import SLACK_API_URL
from parlant_core import File

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 25 * 2**20
_TOO_BIG = f"a message's files may have {MAX_FILE_BYTES // 2**20} MiB in all"
_SECONDS_PER_MESSAGE = 60
_MAX_REDIRECTS = 3


class _Unavailable(Exception):
    """The reason is fit for the agent, and so the customer, to read."""


async def download(api: Api, entries: Sequence[Json]) -> tuple[list[File], list[str]]:
    """The files that arrived, and a note for each that did not."""
    files: list[File] = []
    notes = []
    deadline = asyncio.get_running_loop().time() + _SECONDS_PER_MESSAGE
    for entry in entries:
        room = MAX_FILE_BYTES - sum(len(file.content) for file in files)
        try:
            async with asyncio.timeout_at(deadline):
                files.append(await _fetch(api, entry, room))
        except Exception as error:
            reason = str(error) if isinstance(error, _Unavailable) else "the download failed"
            kind = type(error).__name__
            logger.warning("Slack file %s was left out: %s (%s)", entry.get("id"), reason, kind)
            notes.append(f"[The file {entry.get('name') or entry.get('id')} is missing: {reason}.]")
    return files, notes


def is_file_host(url: URL, api_url: URL) -> bool:
    """Whether the bot token may be sent there."""
    host = URL("https://files.slack.com") if api_url.host == URL(SLACK_API_URL).host else api_url
    return (url.scheme, url.host, url.port) == (host.scheme, host.host, host.port)


async def _fetch(api: Api, entry: Json, room: int) -> File:
    if entry.get("file_access") == "check_file_info":
        entry = (await api.read("files.info", file=entry["id"], patience=10))["file"]
    if not entry.get("url_private"):
        raise _Unavailable("Slack does not give access to it")
    if (entry.get("size") or 0) > room:
        raise _Unavailable(_TOO_BIG)
    url = URL(entry["url_private"])
    headers = {"Authorization": f"Bearer {api.client.token}"}
    for _ in range(_MAX_REDIRECTS + 1):
        if not is_file_host(url, api.url):
            raise _Unavailable("it is not on Slack's file host")
        async with api.session.get(
            url, headers=headers, allow_redirects=False, proxy=api.client.proxy
        ) as response:
            if "Location" not in response.headers:
                return await _read(response, entry, room)
            url = url.join(URL(response.headers["Location"]))
    raise _Unavailable("the download failed")


async def _read(response: aiohttp.ClientResponse, entry: Json, room: int) -> File:
    if response.status != 200:
        raise _Unavailable(f"Slack answered with status {response.status}")
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > room:
            raise _Unavailable(_TOO_BIG)
    if response.content_type == "text/html" and len(content) != entry.get("size"):
        raise _Unavailable("Slack sent a sign-in page, as it does without the files:read scope")
    media_type = entry.get("mimetype") or "application/octet-stream"
    return File(str(entry.get("name") or entry["id"]), bytes(content), str(media_type))
