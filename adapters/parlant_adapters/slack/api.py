"""Slack's Web API, with its errors sorted by what the caller should do next."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cached_property
from typing import Any, TypeAlias

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from yarl import URL

from parlant_core import SetupError
from parlant_core.adapter_kit import is_loopback
from parlant_core.channels import Rejected, RetryLater

Json: TypeAlias = dict[str, Any]

# Below this level Slack's libraries log whole payloads: customers' words and a verification token.
library_logger = logging.getLogger("parlant_adapters.slack.library")
library_logger.setLevel(logging.ERROR)

_RATE_LIMITED = {"ratelimited", "rate_limited"}
_UNAVAILABLE = {"service_unavailable", "team_added_to_org", "org_login_required"}
_OUTCOME_UNKNOWN = {"fatal_error", "internal_error", "request_timeout"}
_BAD_TOKEN = {"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"}


class Refused(Rejected):
    """Slack understood the call and said no."""

    def __init__(self, method: str, code: str, needed: str | None = None) -> None:
        fix = {
            "missing_scope": f" Add the {needed} scope and reinstall the app.",
            "not_in_channel": " Invite the bot to the channel with /invite.",
            "channel_not_found": " Check the channel's id, and invite the bot with /invite.",
            "messages_tab_disabled": " Turn on the Messages tab on the app's App Home page.",
        }.get(code, "")
        super().__init__(f"Slack refused {method}: {code}.{fix}")
        self.code = code


class BadToken(RetryLater):
    """Nothing works until someone replaces the token, so replies wait for that."""

    def __init__(self, code: str) -> None:
        super().__init__(
            60,
            f"Slack refused the bot token ({code}). Install the app, and set bot_token"
            " (SLACK_BOT_TOKEN) to the token on its OAuth & Permissions page.",
        )
        self.code = code


class SlackFailed(Exception):
    """Slack may or may not have done what was asked."""


class Api:
    def __init__(self, token: str, url: str) -> None:
        self.url = URL(url)
        self._is_local = is_loopback(self.url.host)
        if self.url.scheme != "https" and not (self.url.scheme == "http" and self._is_local):
            raise SetupError("Slack: api_url must start with https://, or http:// on loopback.")
        self._token = token
        self._held_until: dict[str, float] = {}

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        timeout = aiohttp.ClientTimeout(sock_connect=10, sock_read=20)
        return aiohttp.ClientSession(timeout=timeout, cookie_jar=aiohttp.DummyCookieJar())

    @cached_property
    def client(self) -> AsyncWebClient:
        # The default retry handler posts a second copy when a response is lost.
        client = AsyncWebClient(
            self._token,
            str(self.url),
            session=self.session,
            retry_handlers=[],
            logger=library_logger,
        )
        if self._is_local:
            client.proxy = None
        return client

    def copy(self) -> "Api":
        return Api(self._token, str(self.url))

    async def close(self) -> None:
        self.__dict__.pop("client", None)
        if session := self.__dict__.pop("session", None):
            await session.close()

    async def write(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        # Posts are limited per channel, and every other method per workspace.
        bucket = arguments["channel"] if method == "chat.postMessage" else method
        body = {name: value for name, value in arguments.items() if value is not None}
        return await self.attempt(method, lambda: self.client.api_call(method, json=body), bucket)

    async def read(
        self, method: str, *, patience: float = 0, **arguments: Any
    ) -> AsyncSlackResponse:
        """Call a method that changes nothing, waiting out rate limits for `patience` seconds."""
        query = {name: value for name, value in arguments.items() if value is not None}
        while True:
            try:
                return await self.attempt(
                    method, lambda: self.client.api_call(method, http_verb="GET", params=query)
                )
            except RetryLater as error:
                if isinstance(error, BadToken) or not error.after or error.after > patience:
                    raise
                patience -= error.after
                await asyncio.sleep(error.after)

    async def pages(self, method: str, field: str, **arguments: Any) -> AsyncIterator[list[Json]]:
        cursor = None
        while True:
            page = await self.read(method, limit=200, cursor=cursor, **arguments)
            yield page[field]
            metadata: Json = page.get("response_metadata") or {}
            if not (cursor := metadata.get("next_cursor")):
                return

    async def attempt(
        self, method: str, call: Callable[[], Awaitable[AsyncSlackResponse]], bucket: str = ""
    ) -> AsyncSlackResponse:
        """Make the call once, unless Slack has asked for a pause that is not over yet."""
        bucket = bucket or method
        if (wait := self._held_until.get(bucket, 0) - time.monotonic()) > 0:
            raise RetryLater(wait, f"Slack's rate limit for {method} is used up")
        self._held_until.pop(bucket, None)
        try:
            return await call()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise RetryLater(reason=f"Slack cannot be reached: {error}") from None
        except aiohttp.ClientError as error:
            # The repr of some of these holds the request's headers, and so the token.
            raise SlackFailed(f"Slack did not answer {method}: {type(error).__name__}") from None
        except SlackApiError as error:
            raise self._sort(method, bucket, error.response) from None

    def _sort(self, method: str, bucket: str, response: Any) -> Exception:
        if not isinstance(response, AsyncSlackResponse):
            return SlackFailed(f"Slack's answer to {method} was not JSON")
        body = response.data if isinstance(response.data, dict) else {}
        code = body.get("error")
        if response.status_code == 429 or code in _RATE_LIMITED:
            after = float(response.headers.get("Retry-After", 1))
            self._held_until[bucket] = time.monotonic() + after
            return RetryLater(after, f"Slack's rate limit for {method} is used up")
        if code in _UNAVAILABLE:
            return RetryLater(reason=f"Slack is unavailable ({code})")
        if code in _BAD_TOKEN:
            return BadToken(code)
        if not code or code in _OUTCOME_UNKNOWN or response.status_code >= 500:
            return SlackFailed(f"Slack failed at {method}: {code or response.status_code}")
        return Refused(method, code, body.get("needed"))
