"""The app manifest, which creates a Slack app with the right scopes and events."""

import json
from importlib.resources import files
from typing import Any


def app_manifest(
    name: str = "Support", *, request_url: str | None = None, agent_view: bool = False
) -> dict[str, Any]:
    """The manifest for Socket Mode or, with the public `request_url`, for signed HTTP."""
    manifest: dict[str, Any] = json.loads((files(__package__) / "manifest.json").read_bytes())
    about, features = manifest["display_information"], manifest["features"]
    about["name"] = features["bot_user"]["display_name"] = name
    if request_url:
        manifest["settings"]["socket_mode_enabled"] = False
        manifest["settings"]["event_subscriptions"]["request_url"] = request_url
    if agent_view:
        features["agent_view"] = {"agent_description": about["description"]}
        manifest["oauth_config"]["scopes"]["bot"].append("assistant:write")
    return manifest
