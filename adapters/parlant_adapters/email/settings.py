"""The EMAIL_* variables, as arguments for `EmailChannel`."""

from email.utils import parseaddr
from typing import Any

from pydantic import SecretStr
from pydantic_settings import SettingsConfigDict

from parlant_adapters.email import providers
from parlant_adapters.email.account import find_provider
from parlant_adapters.email.oauth import OAuth2
from parlant_core import SetupError
from parlant_core.settings import Settings


class EmailSettings(Settings):
    """None leaves the constructor's default in place."""

    model_config = SettingsConfigDict(env_prefix="EMAIL_")

    address: str | None = None
    password: SecretStr | None = None
    provider: str | None = None
    imap_url: str | None = None
    smtp_url: str | None = None
    username: str | None = None
    ca_file: str | None = None
    display_name: str | None = None
    aliases: str | None = None
    trusted_authserv_id: str | None = None
    form_senders: str | None = None
    always_answer: str | None = None
    reply_all: bool | None = None
    folder: str | None = None
    sent_folder: str | None = None
    save_sent: bool | None = None
    settle_seconds: float | None = None
    poll_seconds: float | None = None
    max_mail_bytes: int | None = None
    max_per_thread: int | None = None
    max_per_sender: int | None = None
    max_overall: int | None = None
    oauth_client_id: str | None = None
    oauth_client_secret: SecretStr | None = None
    oauth_refresh_token: SecretStr | None = None
    oauth_tenant: str | None = None
    oauth_token_url: str | None = None
    oauth_scope: str | None = None


def arguments_from_env(overrides: dict[str, Any]) -> dict[str, Any]:
    given = {
        name: value.get_secret_value() if isinstance(value, SecretStr) else value
        for name, value in EmailSettings.load()
        if value is not None
    }
    oauth = {n.removeprefix("oauth_"): given.pop(n) for n in [*given] if n.startswith("oauth_")}
    arguments = given | overrides
    if not arguments.get("address"):
        raise SetupError(
            "Set EMAIL_ADDRESS to the address that customers write to, and EMAIL_PASSWORD to its "
            "app password, in the environment or in a .env file."
        )
    if oauth and "oauth" not in arguments:
        username = arguments.get("username") or parseaddr(arguments["address"])[1]
        provider = find_provider(username, arguments.get("provider"), arguments.get("imap_url"))
        arguments["oauth"] = _oauth(provider, oauth)
    return arguments


def _oauth(provider: providers.Provider | None, given: dict[str, Any]) -> OAuth2:
    if "client_id" not in given:
        raise SetupError("Set EMAIL_OAUTH_CLIENT_ID, or remove the other EMAIL_OAUTH_ variables.")
    tenant = given.pop("tenant", None)
    if "token_url" in given:
        return OAuth2(**given)
    if provider is providers.GMAIL:
        return OAuth2.google(**given)
    if provider is providers.MICROSOFT:
        return OAuth2.microsoft(tenant=tenant, **given)
    raise SetupError("Set EMAIL_OAUTH_TOKEN_URL, or EMAIL_PROVIDER to gmail or microsoft365.")
