"""Testing an agent or a channel. Only `parlant-test` and its plugin need pytest."""

from parlant_core.testing.client import ServerError
from parlant_core.testing.contract import ChannelContract
from parlant_core.testing.conversation import Conversation
from parlant_core.testing.driver import Driver, Fault
from parlant_core.testing.response import Response
from parlant_core.testing.running import converse, eventually, serving
from parlant_core.testing.scripted import ScriptedModel, call
from parlant_core.testing.suite import Suite

__all__ = [
    "ChannelContract",
    "Conversation",
    "Driver",
    "Fault",
    "Response",
    "ScriptedModel",
    "ServerError",
    "Suite",
    "call",
    "converse",
    "eventually",
    "serving",
]
