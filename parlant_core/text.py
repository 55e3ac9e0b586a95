"""Small text helpers."""

import hashlib
import json
import re
from typing import Any


def storable(text: str) -> str:
    """Replace the lone surrogates and NULs that databases and model providers refuse."""
    return text.encode(errors="replace").decode().replace("\0", "")


def as_key(text: str) -> str:
    """A channel's id for something, short enough for any database's index."""
    text = storable(text)
    return text if len(text) <= 500 else text[:468] + digest(text, length=32)


def digest(*values: Any, length: int = 12) -> str:
    """An id that is the same for the same JSON values in every run."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:length]


def slug(name: str) -> str:
    """An id that follows from a name, so that it is the same after a restart."""
    return re.sub(r"\W+", "-", name.casefold()).strip("-") or digest(name)
