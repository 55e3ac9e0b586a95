"""Where the mailbox is and how to log in to it."""

import ssl
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import SecretStr

from parlant_adapters.email import providers
from parlant_adapters.email.endpoints import Endpoint, imap_endpoint, smtp_endpoint
from parlant_adapters.email.oauth import OAuth2
from parlant_core import SetupError


@dataclass(frozen=True, kw_only=True)
class Account:
    username: str
    password: SecretStr
    oauth: OAuth2 | None
    imap: Endpoint
    smtp: Endpoint
    provider: providers.Provider | None
    ca_file: Path | None

    @classmethod
    def resolve(
        cls,
        *,
        username: str,
        password: str | None,
        oauth: OAuth2 | None,
        provider: str | None,
        imap_url: str | None,
        smtp_url: str | None,
        ca_file: str | Path | None,
    ) -> Self:
        """Fill in what the provider's preset knows, and refuse what cannot work."""
        preset = find_provider(username, provider, imap_url)
        if preset:
            imap_url, smtp_url = imap_url or preset.imap_url, smtp_url or preset.smtp_url
        if not imap_url or not smtp_url:
            raise SetupError(
                f"The mail servers of {username} are not known. Set provider (EMAIL_PROVIDER) to "
                "gmail, microsoft365 or fastmail, or set both imap_url (EMAIL_IMAP_URL) and "
                "smtp_url (EMAIL_SMTP_URL)."
            )
        if bool(password) == bool(oauth):
            raise SetupError(
                "Set exactly one of password (EMAIL_PASSWORD) and oauth (EMAIL_OAUTH_CLIENT_ID)."
            )
        password = (password or "").rstrip("\r\n")
        if preset is providers.GMAIL:
            # Google shows an app password in groups of four, with no-break spaces between.
            password = "".join(password.split())
        if any(control in username + password for control in "\0\r\n"):
            raise SetupError("The email username and password must each be one line.")
        if ca_file and not Path(ca_file).is_file():
            raise SetupError(f"ca_file (EMAIL_CA_FILE) names {ca_file}, which is not a file.")
        return cls(
            username=username,
            password=SecretStr(password),
            oauth=oauth,
            imap=imap_endpoint(imap_url),
            smtp=smtp_endpoint(smtp_url),
            provider=preset,
            ca_file=Path(ca_file) if ca_file else None,
        )

    @cached_property
    def tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        if self.ca_file:
            try:
                context.load_verify_locations(self.ca_file)
            except OSError as error:
                raise SetupError(f"ca_file (EMAIL_CA_FILE) is not a PEM file: {error}") from None
        return context

    async def log_in(self, server: str, attempt: Callable[[str], Awaitable[str | None]]) -> None:
        """Pass the password or a token to `attempt`, which returns the server's refusal if any."""
        for _ in range(2 if self.oauth else 1):
            secret = self.password.get_secret_value()
            if self.oauth:
                secret = await self.oauth.access_token()
            if (refusal := await attempt(secret)) is None:
                return
            refusal = refusal.replace(secret, "***")
            if self.oauth:
                self.oauth.discard_access_token()
        settings = "the OAuth2 app's permissions" if self.oauth else "password (EMAIL_PASSWORD)"
        advice = self.provider.login_advice if self.provider else ""
        raise SetupError(
            f"{server} refused the login of {self.username}: {refusal} "
            f"(check username (EMAIL_USERNAME) and {settings}). {advice}".strip()
        )


def find_provider(
    username: str, name: str | None, imap_url: str | None
) -> providers.Provider | None:
    if name:
        return providers.named(name)
    if imap_url:
        return providers.of_imap_host(imap_endpoint(imap_url).host)
    return providers.of_address(username)


def tls_failure(server: Endpoint, error: BaseException | None) -> SetupError | None:
    """The fix for a handshake that failed because of the settings, if that was the cause."""
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__
    if isinstance(error, ssl.SSLCertVerificationError):
        return SetupError(
            f"The certificate of {server} is not trusted: {error.verify_message}. Use the host "
            "name on the certificate; for a private authority, set ca_file (EMAIL_CA_FILE)."
        )
    if isinstance(error, ssl.SSLError) and error.reason == "WRONG_VERSION_NUMBER":
        return SetupError(
            f"{server} does not start with TLS. The usual ports are 993 for imaps://, "
            "465 for smtps:// and 587 for smtp://."
        )
    return None
