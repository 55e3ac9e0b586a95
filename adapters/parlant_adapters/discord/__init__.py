"""An agent as a Discord bot. docs/discord.md has the set-up."""

from importlib.util import find_spec

if find_spec("discord") is None:
    raise ImportError("The Discord channel needs: pip install 'parlant-channels[discord]'")

from parlant_adapters.discord.channel import DiscordChannel

__all__ = ["DiscordChannel"]
