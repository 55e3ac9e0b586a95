"""Prints the app manifest, to paste into Slack's "Create New App" dialog."""

import json

import typer

from parlant_adapters.slack.manifest import app_manifest


def main(name: str = "Support", request_url: str | None = None, agent_view: bool = False) -> None:
    """Print a Slack app manifest: for Socket Mode, or for signed HTTP at --request-url."""
    print(json.dumps(app_manifest(name, request_url=request_url, agent_view=agent_view), indent=2))


if __name__ == "__main__":
    typer.run(main)
