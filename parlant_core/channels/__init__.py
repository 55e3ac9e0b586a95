"""The channel contract, and the inbox and outbox that give a channel its guarantees."""

from mapping_store.inbound import Outcome
from parlant_core.channels.capabilities import Finding, HttpRequest, HttpResponse, Pacing
from parlant_core.channels.contract import (
    Address,
    Author,
    Channel,
    Destination,
    InboundMessage,
    Receipt,
    Rejected,
    Reply,
    RetryLater,
    Role,
)
from parlant_core.channels.inbox import Inbox

__all__ = [
    "Address",
    "Author",
    "Channel",
    "Destination",
    "Finding",
    "HttpRequest",
    "HttpResponse",
    "InboundMessage",
    "Inbox",
    "Outcome",
    "Pacing",
    "Receipt",
    "Rejected",
    "Reply",
    "RetryLater",
    "Role",
]
