"""Access tokens for XOAUTH2, renewed before they expire."""

import asyncio
import inspect
import time
from collections.abc import Callable
from typing import Any, Self
from urllib.parse import quote, urlsplit

import httpx2
from pydantic import SecretStr

from parlant_core import SetupError
from parlant_core.adapter_kit import is_loopback

_RENEW_EARLY_SECONDS = 120


class OAuth2:
    """Uses the refresh token or, without one, the client's own credentials.

    `on_refresh_token` is called with each replacement that the provider issues, to save it.
    """

    def __init__(
        self,
        *,
        token_url: str,
        client_id: str,
        client_secret: str | None = None,
        refresh_token: str | None = None,
        scope: str | None = None,
        on_refresh_token: Callable[[str], object] | None = None,
    ) -> None:
        url = urlsplit(token_url)
        self._local = is_loopback(url.hostname or "")
        if url.scheme != "https" and not (url.scheme == "http" and self._local):
            raise SetupError("token_url (EMAIL_OAUTH_TOKEN_URL) must start with https://.")
        if not client_secret and not refresh_token:
            raise SetupError(
                "OAuth2 needs a refresh_token (EMAIL_OAUTH_REFRESH_TOKEN), "
                "a client_secret (EMAIL_OAUTH_CLIENT_SECRET) or both."
            )
        self.token_url = token_url
        self.client_id = client_id
        self.scope = scope
        self._client_secret = SecretStr(client_secret or "")
        self._refresh_token = SecretStr(refresh_token or "")
        self._on_refresh_token = on_refresh_token
        self._access_token = SecretStr("")
        self._renew_at = 0.0
        self._renewing = asyncio.Lock()

    @classmethod
    def google(cls, *, client_id: str, **credentials: Any) -> Self:
        if not credentials.get("refresh_token"):
            raise SetupError("Gmail's OAuth2 needs a refresh_token (EMAIL_OAUTH_REFRESH_TOKEN).")
        return cls(
            token_url="https://oauth2.googleapis.com/token", client_id=client_id, **credentials
        )

    @classmethod
    def microsoft(cls, *, client_id: str, tenant: str | None = None, **credentials: Any) -> Self:
        if credentials.get("refresh_token"):
            rights = ("IMAP.AccessAsUser.All", "SMTP.Send")
            scope = " ".join(f"https://outlook.office.com/{r}" for r in rights) + " offline_access"
        elif tenant:
            scope = "https://outlook.office365.com/.default"
        else:
            raise SetupError("Microsoft 365 needs the directory id as tenant (EMAIL_OAUTH_TENANT).")
        credentials["scope"] = credentials.get("scope") or scope
        directory = quote(tenant or "common", safe="")
        token_url = f"https://login.microsoftonline.com/{directory}/oauth2/v2.0/token"
        return cls(token_url=token_url, client_id=client_id, **credentials)

    async def access_token(self) -> str:
        """Raises `SetupError` if the provider refuses, `ConnectionError` if it may pass."""
        async with self._renewing:
            if time.time() >= self._renew_at:
                await self._renew()
            return self._access_token.get_secret_value()

    def discard_access_token(self) -> None:
        """Have the next login fetch a new token, after a server has refused this one."""
        self._renew_at = 0.0

    async def _renew(self) -> None:
        refresh_token = self._refresh_token.get_secret_value()
        answer = await self._request(
            grant_type="refresh_token" if refresh_token else "client_credentials",
            refresh_token=refresh_token,
            client_id=self.client_id,
            client_secret=self._client_secret.get_secret_value(),
            scope=self.scope or "",
        )
        self._access_token = SecretStr(answer["access_token"])
        self._renew_at = time.time() + float(answer.get("expires_in", 0)) - _RENEW_EARLY_SECONDS
        if (replacement := answer.get("refresh_token")) and replacement != refresh_token:
            self._refresh_token = SecretStr(replacement)
            if self._on_refresh_token:
                saving = self._on_refresh_token(replacement)
                if inspect.isawaitable(saving):
                    await saving

    async def _request(self, **form: str) -> dict[str, Any]:
        try:
            async with httpx2.AsyncClient(timeout=15, trust_env=not self._local) as client:
                response = await client.post(
                    self.token_url, data={name: value for name, value in form.items() if value}
                )
            if response.status_code == 429 or response.is_server_error:
                raise ConnectionError(f"{self.token_url} answered {response.status_code}")
            answer = dict(response.json())
        except (httpx2.HTTPError, ValueError, TypeError) as error:
            raise ConnectionError(
                f"{self.token_url} gave no OAuth2 answer ({type(error).__name__})"
            ) from None
        if answer.get("access_token"):
            return answer
        said = f"{answer.get('error', response.status_code)} {answer.get('error_description', '')}"
        for secret in filter(None, (form["refresh_token"], form["client_secret"])):
            said = said.replace(secret, "***")
        raise SetupError(
            f"{self.token_url} refused to issue an OAuth2 token: {said.strip()[:300]}. "
            "The refresh token or client secret is wrong, expired or revoked; replace it."
        )
