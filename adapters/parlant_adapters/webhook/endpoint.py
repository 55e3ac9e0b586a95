"""The one URL that events go to, and what its answers mean for the outbox."""

import json
import logging
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2

from parlant_adapters.webhook.signing import Signer
from parlant_core import SetupError
from parlant_core.adapter_kit import is_loopback
from parlant_core.channels import Rejected, RetryLater

_TIMEOUT = httpx2.Timeout(30, connect=10)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
_REFUSES_THIS_EVENT = (400, 410, 413, 422)
_LONGEST_WAIT_SECONDS = 3600


def parse_url(text: str, allow_http: bool) -> httpx2.URL:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
        raise SetupError("reply_url (WEBHOOK_REPLY_URL) must be a URL such as https://host/path.")
    if url.scheme == "http" and not (allow_http or is_loopback(url.host)):
        raise SetupError(
            "reply_url (WEBHOOK_REPLY_URL) would carry replies in clear text. Use https://, or on "
            "a private network set allow_http (WEBHOOK_ALLOW_HTTP=true)."
        )
    return url


class Endpoint:
    def __init__(self, url: httpx2.URL, signer: Signer) -> None:
        self._url = url
        self._signer = signer
        self._client: httpx2.AsyncClient | None = None

    async def post(self, id: str, type: str, data: Any, happened_at: float = 0) -> None:
        timestamp = datetime.fromtimestamp(happened_at or time.time(), UTC).isoformat()
        body = json.dumps({"type": type, "timestamp": timestamp, "data": data}).encode()
        headers = self._signer.headers(id, body) | {"content-type": "application/json"}
        try:
            response = await self._open().post(self._url, content=body, headers=headers)
        except _NEVER_SENT as error:
            raise RetryLater(reason=f"cannot connect to {self._url.host}: {error!r}") from None
        _raise_for_status(response)

    async def close(self) -> None:
        if client := self._client:
            self._client = None
            await client.aclose()
            logging.getLogger("httpx2").removeFilter(self._is_about_another_url)

    def _open(self) -> httpx2.AsyncClient:
        if not self._client:
            # httpx2 logs each URL, and a hook's URL often holds a token.
            logging.getLogger("httpx2").addFilter(self._is_about_another_url)
            secure = self._url.scheme == "https"
            # A clear-text URL is private, so it must not go through the environment's proxy.
            transport = None if secure else httpx2.AsyncHTTPTransport()
            self._client = httpx2.AsyncClient(
                timeout=_TIMEOUT, follow_redirects=False, transport=transport
            )
        return self._client

    def _is_about_another_url(self, record: logging.LogRecord) -> bool:
        return str(self._url) not in record.getMessage()


def _raise_for_status(response: httpx2.Response) -> None:
    status = response.status_code
    reason = f"the reply URL answered {status}"
    if response.is_success:
        return
    if status in _REFUSES_THIS_EVENT:
        raise Rejected(f"{reason}: {' '.join(response.text[:200].split())}".removesuffix(": "))
    if status < 400:
        raise RetryLater(reason=f"{reason}; redirects are not followed, so configure the final URL")
    # A wrong secret or path is put right sooner or later, and the reply should then arrive.
    if status < 500 or status == 503:
        raise RetryLater(_retry_after(response.headers.get("retry-after", "")), reason)
    raise ConnectionError(reason)


def _retry_after(header: str) -> float | None:
    try:
        seconds = (
            int(header)
            if header.isdecimal()
            else parsedate_to_datetime(header).timestamp() - time.time()
        )
    except (ValueError, OverflowError):
        return None
    return min(seconds, _LONGEST_WAIT_SECONDS) if seconds > 0 else None
