"""Who may call the API. Closed by default: loopback only, or else the admin key."""

from __future__ import annotations

import hmac
import logging
import secrets
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from parlant_core.adapter_kit import is_loopback
from parlant_core.errors import SetupError
from parlant_core.settings import ServerSettings

logger = logging.getLogger(__name__)


def require_key_beyond_loopback(settings: ServerSettings) -> None:
    if not settings.admin_api_key and not is_loopback(settings.host):
        raise SetupError(
            f"serving on {settings.host} would open every conversation to the network. "
            "Set PARLANT_ADMIN_API_KEY, or serve on 127.0.0.1."
        )


def admin_key(settings: ServerSettings, folder: Path, *, required: bool) -> str | None:
    """A channel's HTTP route implies a proxy in front, which makes loopback no protection."""
    if settings.admin_api_key:
        return settings.admin_api_key.get_secret_value()
    if not required:
        return None
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / "admin-api-key"
    path.touch(mode=0o600)
    if not path.read_text().strip():
        path.write_text(secrets.token_urlsafe(32))
    logger.warning("A channel has an HTTP route, so the API needs the admin key in %s", path)
    return path.read_text().strip()


def refusal(headers: Mapping[bytes, bytes], key: str | None) -> tuple[int, str] | None:
    """The status and reason with which to turn a request away, if any."""
    if key:
        scheme, _, offered = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and hmac.compare_digest(offered.strip(), key.encode()):
            return None
        return 401, "Send the admin key as `Authorization: Bearer <key>`."
    # A web page can reach loopback too, under its own Origin or a rebound Host.
    host = headers.get(b"host", b"").decode("latin-1")
    origin = headers.get(b"origin", b"").decode("latin-1")
    try:
        local = is_loopback(urlsplit(f"//{host}").hostname)
    except ValueError:
        local = False
    proxied = b"x-forwarded-for" in headers or b"forwarded" in headers
    if not local or proxied or origin not in ("", f"http://{host}"):
        return 403, "Without PARLANT_ADMIN_API_KEY this server answers only its own machine."
    return None
