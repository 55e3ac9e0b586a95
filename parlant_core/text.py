"""Small text helpers."""

import hashlib
import json
from typing import Any


def storable(text: str) -> str:
    """Replace the lone surrogates and NULs that databases and model providers refuse."""
    return text.encode(errors="replace").decode().replace("\0", "")


def digest(*values: Any, length: int = 12) -> str:
    """An id that is the same for the same JSON values in every run."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:length]
