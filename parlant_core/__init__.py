"""A rule-following agent engine, and the core of its channels: `import parlant_core as p`."""

from mapping_store.copying import copy_store
from parlant_core.agents.agent import Agent
from parlant_core.agents.journeys import END_JOURNEY, Journey, JourneyState
from parlant_core.agents.mcp import mcp_tools
from parlant_core.agents.options import (
    CompositionMode,
    Moderation,
    OutputMode,
    PreambleConfiguration,
    PromptSection,
)
from parlant_core.agents.rules import MATCH_ALWAYS, Rule, Weight
from parlant_core.agents.tools import Tool, ToolContext, ToolResult, tool
from parlant_core.agents.wording import CannedResponse, Term
from parlant_core.channels import (
    Address,
    Author,
    Channel,
    Destination,
    Finding,
    HttpRequest,
    HttpResponse,
    InboundMessage,
    Inbox,
    Outcome,
    Pacing,
    Receipt,
    Rejected,
    Reply,
    RetryLater,
    Role,
)
from parlant_core.container import Container
from parlant_core.discovery.embedders import (
    Embedder,
    EmbedderUnavailable,
    LocalEmbedder,
    ProviderEmbedder,
)
from parlant_core.effort import Effort
from parlant_core.engine.compaction import Compacter
from parlant_core.engine.context import EngineContext
from parlant_core.engine.hooks import (
    CompassHookPayload,
    CompassHookResult,
    CompassHooks,
    GiveUpKind,
)
from parlant_core.engine.judging import Judge
from parlant_core.engine.moderation import ModerationCheck, ModerationService
from parlant_core.engine.review import Reviewer
from parlant_core.errors import Conflict, NotFound, SetupError, StoreError
from parlant_core.files import File
from parlant_core.models.chat import ChatModel, ModelError, ModelReply, ModelRequest, ToolCall
from parlant_core.models.routing import ModelConfig
from parlant_core.notices import Notices
from parlant_core.remote.server import RemoteServer
from parlant_core.server import Server
from parlant_core.sessions.customer import Customer, CustomerKind
from parlant_core.sessions.events import Attachment, Event, EventKind, EventSource
from parlant_core.sessions.groups import Group
from parlant_core.sessions.session import Session, SessionMode
from parlant_core.sessions.store import SessionStore
from parlant_core.verdicts import RuleEvaluation

__all__ = [
    "END_JOURNEY",
    "MATCH_ALWAYS",
    "Address",
    "Agent",
    "Attachment",
    "Author",
    "CannedResponse",
    "Channel",
    "ChatModel",
    "Compacter",
    "CompassHookPayload",
    "CompassHookResult",
    "CompassHooks",
    "CompositionMode",
    "Conflict",
    "Container",
    "Customer",
    "CustomerKind",
    "Destination",
    "Effort",
    "Embedder",
    "EmbedderUnavailable",
    "EngineContext",
    "Event",
    "EventKind",
    "EventSource",
    "File",
    "Finding",
    "GiveUpKind",
    "Group",
    "HttpRequest",
    "HttpResponse",
    "InboundMessage",
    "Inbox",
    "Journey",
    "JourneyState",
    "Judge",
    "LocalEmbedder",
    "ModelConfig",
    "ModelError",
    "ModelReply",
    "ModelRequest",
    "Moderation",
    "ModerationCheck",
    "ModerationService",
    "NotFound",
    "Notices",
    "Outcome",
    "OutputMode",
    "Pacing",
    "PreambleConfiguration",
    "PromptSection",
    "ProviderEmbedder",
    "Receipt",
    "Rejected",
    "RemoteServer",
    "Reply",
    "RetryLater",
    "Reviewer",
    "Role",
    "Rule",
    "RuleEvaluation",
    "Server",
    "Session",
    "SessionMode",
    "SessionStore",
    "SetupError",
    "StoreError",
    "Term",
    "Tool",
    "ToolCall",
    "ToolContext",
    "ToolResult",
    "Weight",
    "copy_store",
    "mcp_tools",
    "tool",
]
