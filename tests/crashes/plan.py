"""What one run of the crash harness does."""

from dataclasses import dataclass

CHANNELS = ("email", "slack", "discord", "reviewed")
""""reviewed" is a second Slack workspace, in draft mode."""

ANY_MOMENT = "any moment"
STEPS = (
    *(
        f"{channel}: {step}"
        for channel in CHANNELS
        for step in ("received", "stored", "sending", "sent")
    ),
    *(
        f"{channel}: {step}"
        for channel in ("slack", "discord")
        for step in ("edited", "deleting", "found")
    ),
    "model: asked",
    "model: streaming",
    "model: answered",
    "tool: started",
    "tool: took effect",
    "tool: recorded",
    "turn: committed",
    "draft: approved",
)
"""The places on a message's way where a worker can be made to die."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The seed fixes the harness's choices. The system's scheduling still varies between runs."""

    seed: int = 1
    messages: int
    """At least: customers go on writing for as long as there are faults to come."""
    per_second: float = 10
    channels: tuple[str, ...] = CHANNELS
    open_conversations: int = 24

    kills: tuple[str, ...] = ()
    """For each SIGKILL, its step or ANY_MOMENT."""
    freezes: int = 0
    freeze_seconds: float = 2
    terminations: int = 0
    """How many SIGTERMs."""
    calm_seconds: float = 1
    """The mean time from one fault's end to the next one's earliest start."""
    step_seconds: float = 10
    """A kill whose step no worker reaches in this time comes wherever the worker is."""
    spares_repeats: bool = True
    """Whether a fault waits for the mail that the last one left unsent.

    Email repeats an interrupted send once and then parks it, so a second hit must park it.
    """
    history_lag: float = 1
    """How long Slack's history takes to show a message."""

    database_url: str | None = None
    workers: int = 1
    lease_seconds: float = 3
    streaming_share: float = 0.7
    """The chance that a worker's agent streams, so that some drafts outlive the setting."""
    without: tuple[str, ...] = ()
    """Names in `sabotage.SAFEGUARDS`."""
    patience: float = 60
    """How long the last answers may take once the faults have ended."""
