"""A file on its way in from a channel or out from a tool."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class File:
    filename: str
    content: bytes = field(repr=False)
    media_type: str = "application/octet-stream"
