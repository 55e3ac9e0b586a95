"""Fetches a message's files, within a size and a time. One that cannot be had becomes a note."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from parlant_core.files import File

logger = logging.getLogger(__name__)

BYTES_PER_MESSAGE = 25 * 2**20
_SECONDS_PER_MESSAGE = 60


class FileUnavailable(Exception):
    """Another try cannot help. The reason is fit for the agent, and so the customer, to read."""


@dataclass(frozen=True)
class RemoteFile:
    name: str
    size: int
    """As the platform states it."""
    fetch: Callable[[int], Awaitable[File]]
    """Gets the number of bytes that there is room for, and may stop reading once past it."""


async def download_all(remote: Iterable[RemoteFile]) -> tuple[list[File], list[str]]:
    """The files that arrived, and a note for the agent about each that did not."""
    files: list[File] = []
    notes = []
    deadline = asyncio.get_running_loop().time() + _SECONDS_PER_MESSAGE
    for each in remote:
        room = BYTES_PER_MESSAGE - sum(len(file.content) for file in files)
        try:
            async with asyncio.timeout_at(deadline):
                files.append(await _download(each, room))
        except Exception as error:
            # Any other error's text may hold a token or a signed address.
            reason = str(error) if isinstance(error, FileUnavailable) else "the download failed"
            logger.warning("File %r was left out: %s (%s)", each.name, reason, type(error).__name__)
            notes.append(f"[The file {each.name} is missing: {reason}.]")
    return files, notes


async def _download(remote: RemoteFile, room: int) -> File:
    if remote.size <= room:
        try:
            file = await remote.fetch(room)
        except FileUnavailable:
            raise
        except Exception:
            file = await remote.fetch(room)
        if len(file.content) <= room:
            return file
    raise FileUnavailable(f"a message's files may have {BYTES_PER_MESSAGE // 2**20} MiB in all")
