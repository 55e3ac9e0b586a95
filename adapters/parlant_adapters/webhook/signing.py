"""Symmetric (`v1`) signatures as Standard Webhooks defines them."""

import base64
import hmac
import re
import time
from collections.abc import Mapping

from parlant_core import SetupError
from parlant_core.adapter_kit import split_values

_HEADERS = ("webhook-id", "webhook-timestamp", "webhook-signature")
_TOLERANCE_SECONDS = 300
_MIN_KEY_BYTES = 24
_BAD_SECRET = (
    f"secret (WEBHOOK_SECRET) must be whsec_ and then at least {_MIN_KEY_BYTES} random bytes in "
    'base64. Make one with: echo "whsec_$(openssl rand -base64 32)"'
)


class BadSignature(Exception):
    pass


class Signer:
    """Signs with every secret and accepts any, so that one can be replaced without a gap."""

    def __init__(self, secrets: str) -> None:
        self._keys = [_decode(secret) for secret in split_values(secrets)]
        if not self._keys:
            raise SetupError(_BAD_SECRET)

    def headers(self, id: str, body: bytes) -> dict[str, str]:
        timestamp = str(int(time.time()))
        signatures = b" ".join(self._signatures(id, timestamp, body)).decode()
        return dict(zip(_HEADERS, (id, timestamp, signatures), strict=True))

    def verify(self, headers: Mapping[str, str], body: bytes) -> str:
        """Returns the id that the signature covers."""
        if missing := [name for name in _HEADERS if not headers.get(name)]:
            raise BadSignature(f"missing header: {', '.join(missing)}")
        id, timestamp, offered = (headers[name] for name in _HEADERS)
        if not re.fullmatch("[0-9]{1,11}", timestamp):
            raise BadSignature("webhook-timestamp must be Unix time in whole seconds")
        if abs(time.time() - int(timestamp)) > _TOLERANCE_SECONDS:
            raise BadSignature(
                f"webhook-timestamp is more than {_TOLERANCE_SECONDS} seconds from this server's "
                "clock; sign each attempt afresh"
            )
        if not (id.isascii() and len(id) <= 256):
            raise BadSignature("webhook-id must be at most 256 ASCII characters")
        if not any(
            hmac.compare_digest(expected, candidate)
            for expected in self._signatures(id, timestamp, body)
            for candidate in offered.encode().split()
        ):
            raise BadSignature("no signature matches; check the secret, and sign the exact bytes")
        return id

    def _signatures(self, id: str, timestamp: str, body: bytes) -> list[bytes]:
        content = f"{id}.{timestamp}.".encode() + body
        return [b"v1," + base64.b64encode(hmac.digest(k, content, "sha256")) for k in self._keys]


def _decode(secret: str) -> bytes:
    encoded = secret.removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        raise SetupError(_BAD_SECRET) from None
    if len(key) < _MIN_KEY_BYTES:
        raise SetupError(_BAD_SECRET)
    return key
