"""Settings from the environment and from a `.env` file in the working folder."""

from typing import Any, Literal, Self

from dotenv import dotenv_values
from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from parlant_core.errors import SetupError


class Settings(BaseSettings):
    """The base of every group of settings. Subclasses set an `env_prefix`."""

    model_config = SettingsConfigDict(
        env_ignore_empty=True,
        extra="ignore",
        protected_namespaces=(),
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # The built-in reader would expand `${...}`, even inside a password.
        written = dotenv_values(".env", encoding="utf-8-sig", interpolate=False)
        in_file = EnvSettingsSource(settings_cls)
        in_file.env_vars = {name.lower(): value for name, value in written.items() if value}
        return init_settings, env_settings, in_file

    @classmethod
    def load(cls, **given: Any) -> Self:
        """Read the settings. Values that are given and not None win."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            prefix = cls.model_config.get("env_prefix", "")
            problems = [
                f"{prefix}{str(problem['loc'][0]).upper()}"
                + (" is not set" if problem["type"] == "missing" else f": {problem['msg']}")
                if problem["loc"]
                else problem["msg"]
                for problem in error.errors()
            ]
            raise SetupError(f"{'; '.join(problems)}. Fix it in the environment or .env.") from None
        except UnicodeDecodeError:
            raise SetupError(".env is not UTF-8 text. Save it as UTF-8.") from None
        except OSError as error:
            raise SetupError(f".env cannot be read: {error.strerror}.") from None
        except SettingsError as error:
            raise SetupError(str(error)) from None


class ServerSettings(Settings):
    model_config = SettingsConfigDict(env_prefix="PARLANT_")

    host: str = "127.0.0.1"
    port: int = Field(8800, ge=0, le=65535)
    database_url: SecretStr = SecretStr("sqlite:///parlant-data/parlant.db")
    model: str | None = None
    model_url: str | None = None
    model_api_key: SecretStr | None = None
    admin_api_key: SecretStr | None = None
    retention_days: float | None = Field(None, gt=0)


class LogSettings(Settings):
    model_config = SettingsConfigDict(env_prefix="PARLANT_")

    log_format: Literal["text", "json"] = "text"
