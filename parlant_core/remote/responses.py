"""The parts of a server's answers that the relay reads."""

from __future__ import annotations

import logging
from functools import cache
from typing import Any, TypeVar

import httpx2
from pydantic import BaseModel, TypeAdapter

from parlant_core.remote.transport import Unavailable

logger = logging.getLogger(__name__)
T = TypeVar("T")

MARK = "relayed"
"""In the metadata of a message that we posted: its key, and the local offset that it reaches."""


class Named(BaseModel):
    id: str


class RemoteSession(Named):
    mode: str
    resumes_on_message: bool = False


class Head(RemoteSession):
    next_offset: int


class Changes(BaseModel):
    sessions: list[Head]
    deleted: list[str]
    cursor: str
    listing_begins: bool
    listing_continues: bool


class RemoteEvent(BaseModel):
    offset: int
    kind: str
    source: str
    trace_id: str
    data: Any = None
    metadata: dict[str, Any] = {}
    deleted: bool = False


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def parse(shape: type[T], response: httpx2.Response) -> T:
    try:
        # Pydantic's own parser refuses deep nesting, so one odd event would block its session.
        parsed: T = _adapter(shape).validate_python(response.json())  # type: ignore[arg-type]
    except ValueError:
        logger.warning("The answer to %s is not that of a Parlant server", response.url.path)
        raise Unavailable("the server's answer makes no sense") from None
    return parsed
