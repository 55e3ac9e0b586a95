"""A Slack bot, over Socket Mode or signed HTTP."""

try:
    import aiohttp  # noqa: F401
    import slack_bolt  # noqa: F401
except ImportError as error:
    raise ImportError("The Slack channel needs: pip install 'parlant-channels[slack]'") from error

from parlant_adapters.slack.channel import SlackChannel
from parlant_adapters.slack.manifest import app_manifest

__all__ = ["SlackChannel", "app_manifest"]
