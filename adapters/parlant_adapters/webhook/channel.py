"""The webhook channel as the core sees it."""

import asyncio
import base64
import json
import uuid
from collections.abc import Sequence
from typing import Any, Self

import httpx2
from pydantic import SecretStr
from pydantic_settings import SettingsConfigDict

from parlant_adapters.webhook import incoming
from parlant_adapters.webhook.endpoint import Endpoint, parse_url
from parlant_adapters.webhook.signing import BadSignature, Signer
from parlant_core.adapter_kit import reveal
from parlant_core.channels import (
    Address,
    Destination,
    Finding,
    HttpRequest,
    HttpResponse,
    Inbox,
    Pacing,
    Receipt,
    Rejected,
    Reply,
    RetryLater,
)
from parlant_core.settings import Settings

_TEAM = "team"


class WebhookSettings(Settings):
    model_config = SettingsConfigDict(env_prefix="WEBHOOK_")

    secret: SecretStr
    reply_url: SecretStr
    allow_http: bool = False
    handoff_events: bool = False


class WebhookChannel:
    """Takes events at /channels/<name>/events and posts replies to `reply_url`, and only there.

    docs/webhook.md has the events and each setting.
    """

    http_path = "events"
    # The receiver drops a repeated webhook-id. With the core's backoff this lasts about 45 minutes.
    max_repeats = 60

    def __init__(
        self,
        secret: str | SecretStr,
        reply_url: str | SecretStr,
        *,
        name: str = "webhook",
        allow_http: bool = False,
        handoff_events: bool = False,
        max_attachment_bytes: int = 10 * 2**20,
        writing_guide: str = "",
        pacing: Pacing | None = None,
    ) -> None:
        self.name = name
        self.max_attachment_bytes = max_attachment_bytes
        self.writing_guide = writing_guide
        self.pacing = pacing or Pacing()
        self._signer = Signer(reveal(secret))
        self._url = parse_url(reveal(reply_url), allow_http)
        self._endpoint = Endpoint(self._url, self._signer)
        self._handoff_ids: dict[str, str] = {}
        if handoff_events:
            # Having `flag` promises that a person will look, which only the receiver can keep.
            self.flag = self._request_handoff

    @classmethod
    def from_env(cls, **overrides: Any) -> Self:
        """Read each setting that is not given here from its WEBHOOK_ variable."""
        given = {name: overrides.pop(name, None) for name in WebhookSettings.model_fields}
        return cls(**WebhookSettings.load(**given).model_dump(), **overrides)

    def destination(self) -> Destination:
        """Has handoff notices, from any channel, posted as `notice.created`."""
        return Destination(self.name, _TEAM)

    async def listen(self, inbox: Inbox) -> None:
        inbox.connected()
        await asyncio.Event().wait()

    async def handle_http(self, request: HttpRequest, inbox: Inbox) -> HttpResponse:
        try:
            id = self._signer.verify(request.headers, request.body)
            return _answer(200, outcome=await incoming.store(id, request.body, inbox))
        except BadSignature as error:
            return _answer(401, detail=str(error))
        except incoming.BadEvent as error:
            return _answer(422, detail=str(error))

    async def send(self, reply: Reply) -> Receipt:
        if reply.address == _TEAM:
            type, data = "notice.created", {"text": reply.text}
        else:
            type, data = "reply.created", reply.address | _content(reply)
        await self._endpoint.post(reply.key, type, data, reply.first_tried_at)
        return Receipt(reply.key)

    async def check(self) -> Sequence[Finding]:
        # On a connection of its own, so that it leaves none open and closes none in use.
        endpoint = Endpoint(self._url, self._signer)
        try:
            await endpoint.post(uuid.uuid4().hex, "ping", {})
        except (RetryLater, Rejected, ConnectionError, httpx2.HTTPError) as error:
            fix = "Check WEBHOOK_REPLY_URL, and that the receiver has the same secret."
            return [Finding(False, f"A signed ping failed: {str(error) or repr(error)}. {fix}")]
        finally:
            await endpoint.close()
        return [Finding(True, f"{self._url.host} accepts a signed ping.")]

    async def close(self) -> None:
        await self._endpoint.close()

    async def _request_handoff(self, address: Address, reason: str) -> None:
        data = address | {"reason": reason}
        # Not a hash of the data: a thread that was given back may be handed off for the same
        # reason, and the receiver would drop that as a repeat.
        request = json.dumps(data, sort_keys=True)
        id = self._handoff_ids.setdefault(request, uuid.uuid4().hex)
        await self._endpoint.post(id, "handoff.requested", data)
        self._handoff_ids.pop(request, None)


def _content(reply: Reply) -> dict[str, Any]:
    files = [
        {
            "filename": file.filename,
            "media_type": file.media_type,
            "content": base64.b64encode(file.content).decode(),
        }
        for file in reply.attachments
    ]
    return {"text": reply.text, "operator": reply.operator, "attachments": files}


def _answer(status: int, **fields: str) -> HttpResponse:
    return HttpResponse(status, json.dumps(fields), "application/json")
