"""Settings as people paste them. `docker --env-file`, for one, keeps a value's quotes."""

import ipaddress
import re
from collections.abc import Iterable

from pydantic import SecretStr

_QUOTES = "\"'“”‘’"


def reveal(secret: str | SecretStr | None) -> str:
    """A token or URL without the spaces and quotes round it. Not for a password."""
    text = secret.get_secret_value() if isinstance(secret, SecretStr) else secret or ""
    return text.strip().strip(_QUOTES).strip()


def split_values(values: Iterable[int | str] | int | str) -> list[str]:
    """Ids or keys from a list, or from one string with commas, spaces or a list's own syntax."""
    text = str(values) if isinstance(values, int | str) else " ".join(map(str, values))
    return re.findall(rf"[^\s,\[\]{_QUOTES}]+", text)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
