"""The console's one cookie. It is signed, so any process with the admin key can check it."""

from __future__ import annotations

import hashlib
import hmac
import secrets
import time

from starlette.requests import Request
from starlette.responses import Response

SIGNED_IN_SECONDS = 24 * 3600


def read(request: Request) -> str:
    return request.cookies.get(_name(request), "")


def write(request: Request, response: Response, cookie: str) -> None:
    response.set_cookie(
        _name(request),
        cookie,
        max_age=SIGNED_IN_SECONDS if "." in cookie else None,
        path="/console",
        secure=_over_https(request),
        httponly=True,
        # Strict would show the login page to anyone who follows a link from chat or mail.
        samesite="lax",
    )


def anonymous() -> str:
    return secrets.token_urlsafe(24)


def signed_in(admin_key: str) -> str:
    claim = f"{anonymous()}.{int(time.time()) + SIGNED_IN_SECONDS}"
    return f"{claim}.{_signature(claim, admin_key)}"


def is_signed_in(cookie: str, admin_key: str) -> bool:
    claim, _, signature = cookie.rpartition(".")
    if not same(signature, _signature(claim, admin_key)):
        return False
    return time.time() < int(claim.rpartition(".")[2])


def csrf_token(cookie: str) -> str:
    return hashlib.sha256(f"csrf {cookie}".encode()).hexdigest()


def same(offered: str, expected: str) -> bool:
    return hmac.compare_digest(offered.encode(), expected.encode())


def _signature(claim: str, admin_key: str) -> str:
    return hmac.new(admin_key.encode(), f"console {claim}".encode(), "sha256").hexdigest()


def _name(request: Request) -> str:
    # Browsers share cookies between the ports of a host, and each port may be another server.
    host = hashlib.sha256(request.headers.get("host", "").encode()).hexdigest()[:8]
    return f"parlant_console_{host}"


def _over_https(request: Request) -> bool:
    headers = request.headers
    return (
        request.scope["scheme"] == "https"
        or headers.get("origin", "").startswith("https://")
        or headers.get("x-forwarded-proto", "").lower().startswith("https")
        or "proto=https" in headers.get("forwarded", "").lower().replace('"', "")
    )
