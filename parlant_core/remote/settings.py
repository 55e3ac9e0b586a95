"""The settings of a process that has channels and no engine."""

from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import SettingsConfigDict

from parlant_core.settings import Settings


class RemoteSettings(Settings):
    """Named apart from a server's, so that the two can share a folder and its `.env`."""

    model_config = SettingsConfigDict(env_prefix="PARLANT_REMOTE_")

    url: str
    database_url: SecretStr = SecretStr("sqlite:///parlant-data/channels.db")
    host: str = "127.0.0.1"
    port: int = Field(8801, ge=0, le=65535)
    retention_days: float | None = Field(None, gt=0)

    @field_validator("database_url")
    @classmethod
    def _is_sqlite(cls, url: SecretStr) -> SecretStr:
        if not url.get_secret_value().startswith("sqlite"):
            raise ValueError(
                "one process relays, so use a file: sqlite:///parlant-data/channels.db"
            )
        return url

    @field_validator("url")
    @classmethod
    def _is_a_server_url(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it should look like http://127.0.0.1:8800")
        return parts.geturl()


class AdminKey(Settings):
    model_config = SettingsConfigDict(env_prefix="PARLANT_")

    admin_api_key: SecretStr | None = None

    @field_validator("admin_api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("it must be one line of ASCII")
        return SecretStr(text) if text else None
