"""Fetches a message's files from Slack's file host, and from nowhere else."""

from collections.abc import Sequence
from functools import partial

import aiohttp
from yarl import URL

from parlant_adapters.slack.api import Api, Json
from parlant_adapters.slack.settings import SLACK_API_URL
from parlant_core import File
from parlant_core.adapter_kit import FileUnavailable, RemoteFile, download_all

_MAX_REDIRECTS = 3


async def download(api: Api, entries: Sequence[Json]) -> tuple[list[File], list[str]]:
    return await download_all(
        RemoteFile(_name(entry), entry.get("size") or 0, partial(_fetch, api, entry))
        for entry in entries
    )


def is_file_host(url: URL, api_url: URL) -> bool:
    """Whether the bot token may be sent there."""
    host = URL("https://files.slack.com") if api_url.host == URL(SLACK_API_URL).host else api_url
    return (url.scheme, url.host, url.port) == (host.scheme, host.host, host.port)


async def _fetch(api: Api, entry: Json, room: int) -> File:
    if entry.get("file_access") == "check_file_info":
        entry = (await api.read("files.info", file=entry["id"], patience=10))["file"]
    if not entry.get("url_private"):
        raise FileUnavailable("Slack does not give access to it")
    url = URL(entry["url_private"])
    headers = {"Authorization": f"Bearer {api.client.token}"}
    for _ in range(_MAX_REDIRECTS + 1):
        if not is_file_host(url, api.url):
            raise FileUnavailable("it is not on Slack's file host")
        async with api.session.get(
            url, headers=headers, allow_redirects=False, proxy=api.client.proxy
        ) as response:
            if "Location" not in response.headers:
                return await _read(response, entry, room)
            url = url.join(URL(response.headers["Location"]))
    raise FileUnavailable("the download failed")


async def _read(response: aiohttp.ClientResponse, entry: Json, room: int) -> File:
    if response.status >= 500:
        raise ConnectionError(f"Slack answered with status {response.status}")
    if response.status != 200:
        raise FileUnavailable(f"Slack answered with status {response.status}")
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > room:
            break
    is_another_page = response.content_type == "text/html" and len(content) != entry.get("size")
    if is_another_page and len(content) <= room:
        raise FileUnavailable("Slack sent a sign-in page, as it does without the files:read scope")
    media_type = entry.get("mimetype") or "application/octet-stream"
    return File(_name(entry), bytes(content), str(media_type))


def _name(entry: Json) -> str:
    return str(entry.get("name") or entry.get("id"))
