"""Callbacks at fixed points in a turn."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeAlias

from parlant_core.engine.report import turn_logger
from parlant_core.models.chat import ToolCall
from parlant_core.tasks import being_cancelled, result_of

if TYPE_CHECKING:
    from parlant_core.engine.context import EngineContext


class CompassHookResult(Enum):
    CALL_NEXT = "go on to the next hook"
    RESOLVE = "end the chain, and skip this point's own work"
    BAIL = "end the chain, and take this point's negative branch"


Hook: TypeAlias = Callable[
    ["EngineContext", Any, Exception | None], Awaitable[CompassHookResult | None]
]


class GiveUpKind(Enum):
    RETRIES_EXHAUSTED = "retries_exhausted"
    MAX_STEPS = "max_steps"
    HOOK_REQUESTED = "hook_requested"
    NO_APPROVED_RESPONSE = "no_approved_response"


class CompassHookPayload:
    @dataclass
    class Reviewing:
        """A hook that bails may set `note`, the correction for the model, or `give_up`."""

        message: str = ""
        tool_calls: Sequence[ToolCall] = ()
        note: str = ""
        give_up: bool = False

    @dataclass(frozen=True)
    class Reviewed:
        message: str
        tool_calls: Sequence[ToolCall]
        passed: bool
        correction: str

    @dataclass(frozen=True)
    class ToolCallOutcome:
        args: dict[str, Any] | str
        result: dict[str, Any]

    @dataclass(frozen=True)
    class GaveUp:
        reason: str
        steps: int
        kind: GiveUpKind

    @dataclass(frozen=True)
    class Compacted:
        before: int
        after: int


@dataclass(slots=True)
class CompassHooks:
    """One list for each point. docs/hooks.md gives the payloads and what each result does."""

    on_acknowledging: list[Hook] = field(default_factory=list)
    on_acknowledged: list[Hook] = field(default_factory=list)
    on_preparing: list[Hook] = field(default_factory=list)
    on_generating_messages: list[Hook] = field(default_factory=list)
    on_step_started: list[Hook] = field(default_factory=list)
    on_step_completed: list[Hook] = field(default_factory=list)
    on_reviewing_tool_calls: list[Hook] = field(default_factory=list)
    on_tool_calls_reviewed: list[Hook] = field(default_factory=list)
    on_calling_tools: list[Hook] = field(default_factory=list)
    on_tool_calls_completed: list[Hook] = field(default_factory=list)
    on_reviewing_message: list[Hook] = field(default_factory=list)
    on_message_reviewed: list[Hook] = field(default_factory=list)
    on_message_updated: list[Hook] = field(default_factory=list)
    on_message_generated: list[Hook] = field(default_factory=list)
    on_giving_up: list[Hook] = field(default_factory=list)
    on_messages_emitted: list[Hook] = field(default_factory=list)
    on_compacting: list[Hook] = field(default_factory=list)
    on_compacted: list[Hook] = field(default_factory=list)
    on_error: list[Hook] = field(default_factory=list)


async def steer(
    hooks: Sequence[Hook], context: EngineContext, payload: Any = None
) -> CompassHookResult:
    """Run hooks that can hold something back. A broken guard stays shut: it fails the turn."""
    for hook in hooks:
        result = await result_of(hook(context, payload, None))
        if not isinstance(result, CompassHookResult | None):
            # A guard that returns False, or a redacted text, must not pass for one that approves.
            raise TypeError(f"{hook!r} must return a p.CompassHookResult or None")
        if result in (CompassHookResult.RESOLVE, CompassHookResult.BAIL):
            return result
    return CompassHookResult.CALL_NEXT


async def notify(
    hooks: Sequence[Hook],
    context: EngineContext,
    payload: Any = None,
    error: Exception | None = None,
) -> CompassHookResult:
    """Run hooks that only watch. An exception is logged, and the rest still run."""
    for hook in hooks:
        try:
            result = await result_of(hook(context, payload, error))
        except (Exception, asyncio.CancelledError):
            if being_cancelled():
                raise
            turn_logger.exception("The hook %s failed", getattr(hook, "__qualname__", hook))
            continue
        if result in (CompassHookResult.RESOLVE, CompassHookResult.BAIL):
            return result
    return CompassHookResult.CALL_NEXT
