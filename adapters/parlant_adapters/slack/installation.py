"""Who the bot is in its workspace, and what it may do there."""

from dataclasses import dataclass
from typing import Self

from parlant_adapters.slack.api import Api, Json
from parlant_adapters.slack.manifest import app_manifest


@dataclass(frozen=True, kw_only=True)
class Installation:
    team: str
    team_name: str
    enterprise: str | None
    bot_user: str
    bot_name: str
    url: str
    missing_scopes: tuple[str, ...]

    @classmethod
    async def fetch(cls, api: Api) -> Self:
        answer = await api.write("auth.test")
        needed = app_manifest()["oauth_config"]["scopes"]["bot"]
        listed = answer.headers.get("x-oauth-scopes")
        granted = listed.replace(",", " ").split() if listed else needed
        return cls(
            team=answer["team_id"],
            team_name=answer.get("team") or answer["team_id"],
            enterprise=answer.get("enterprise_id"),
            bot_user=answer["user_id"],
            bot_name=answer.get("user") or "bot",
            url=answer.get("url") or "https://slack.com/",
            missing_scopes=tuple(scope for scope in needed if scope not in granted),
        )

    @property
    def workspace(self) -> str:
        """What scopes every id. On Enterprise Grid a user's id spans the organisation."""
        return self.enterprise or self.team

    def id_of(self, *parts: str) -> str:
        return ":".join([self.workspace, *parts])

    def link(self, channel: str, ts: str) -> str:
        return f"{self.url}archives/{channel}/p{ts.replace('.', '')}"

    def is_recipient(self, payload: Json) -> bool:
        """False for an event meant for the same app in another workspace."""
        grants = payload.get("authorizations")
        # An event lists one installation, which in a shared channel may be the other side's.
        if not grants or payload.get("is_ext_shared_channel"):
            return True
        return any(self.workspace in (g.get("enterprise_id"), g.get("team_id")) for g in grants)
