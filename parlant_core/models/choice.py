"""Which model to use when the program names none."""

from pydantic import SecretStr

from parlant_core.settings import ServerSettings, Settings

CANNED = "canned"

NO_MODEL = """No model is configured. Choose one:
  OPENAI_API_KEY=...      or  ANTHROPIC_API_KEY=...
  AZURE_OPENAI_API_KEY=...  with  AZURE_OPENAI_ENDPOINT=...  and  PARLANT_MODEL=azure:<deployment>
  PARLANT_MODEL=<name>  with  PARLANT_MODEL_URL=http://127.0.0.1:11434/v1  (OpenAI-compatible)
  PARLANT_MODEL=canned  (no language model: canned responses only, for a first trial)"""


class ProviderSettings(Settings):
    openai_api_key: SecretStr | None = None
    openai_base_url: str | None = None
    anthropic_api_key: SecretStr | None = None
    anthropic_base_url: str | None = None
    azure_openai_api_key: SecretStr | None = None
    azure_openai_endpoint: str | None = None
    openai_api_version: str | None = None


def configured_model() -> str | None:
    """`PARLANT_MODEL`, or else the default model of the first provider that has a key."""
    if named := ServerSettings.load().model:
        return named
    keys = ProviderSettings.load()
    defaults = (
        (keys.openai_api_key, "openai:gpt-6.1-terra"),
        (keys.anthropic_api_key, "anthropic:claude-sonnet-5-6"),
        (keys.azure_openai_api_key, "azure:gpt-6.1-terra"),
    )
    return next((model for key, model in defaults if key), None)
