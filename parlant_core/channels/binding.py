"""A channel together with the choices made when it was added."""

from __future__ import annotations

from mapping_store.alerts import Alerts
from mapping_store.inbound import Intake
from mapping_store.received import Caps
from parlant_core.channels.capabilities import Flags, Paced, Pacing
from parlant_core.channels.contract import Channel, Destination
from parlant_core.channels.validation import validate
from parlant_core.notices import Notices


class Binding:
    def __init__(
        self,
        channel: Channel,
        agent_id: str,
        notices: Notices,
        handoff_to: Destination | None,
        *,
        draft_mode: bool = False,
    ) -> None:
        validate(channel)
        self.channel = channel
        self.name = channel.name
        self.notices = notices
        self.draft_mode = draft_mode
        self.handoff_to = handoff_to
        self.pacing = pacing = channel.pacing if isinstance(channel, Paced) else Pacing()
        self.alerts = Alerts(
            flags=isinstance(channel, Flags),
            destination=(handoff_to.channel, handoff_to.address) if handoff_to else None,
            handed_off=notices.handed_off,
            not_taken=notices.not_taken,
        )
        caps = Caps(pacing.per_thread, pacing.per_sender, pacing.overall)
        self.intake = Intake(agent_id, pacing.settle_seconds, caps, self.alerts)
