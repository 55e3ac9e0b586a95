"""Multi-step flows. A journey is a rule whose action is a chart of states."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from parlant_core.agents.rules import Rule, RuleOptions
from parlant_core.agents.tools import Tool
from parlant_core.errors import SetupError
from parlant_core.text import digest

if TYPE_CHECKING:
    from parlant_core.agents.rulebook import Rulebook


@dataclass(frozen=True)
class Transition:
    source: JourneyState
    target: JourneyState
    condition: str | None


class JourneyState:
    def __init__(
        self, journey: Journey | None, id: str, action: str = "", tools: Sequence[Tool] = ()
    ) -> None:
        self._journey = journey
        self.id = id
        self.action = action
        self.tools = tuple(tools)
        self.transitions: list[Transition] = []

    async def transition_to(
        self,
        *,
        chat_state: str | None = None,
        tool_state: Tool | Sequence[Tool] | None = None,
        state: JourneyState | None = None,
        condition: str | None = None,
        tool_instruction: str = "",
        id: str | None = None,
    ) -> Transition:
        """Lead on to something to say, tools to run, or an existing state such as `END_JOURNEY`."""
        journey = self._journey
        if not journey:
            raise SetupError("nothing can follow END_JOURNEY")
        if sum(target is not None for target in (chat_state, tool_state, state)) != 1:
            raise SetupError("a transition takes exactly one of chat_state, tool_state and state")
        if not condition and any(not other.condition for other in self.transitions):
            raise SetupError(
                f"two transitions from one state of {journey.title!r} lack a condition"
            )
        if state and state is not END_JOURNEY and state._journey is not journey:
            raise SetupError("a transition cannot lead into another journey")
        tools = tool_state if isinstance(tool_state, Sequence) else [tool_state] * bool(tool_state)
        target = state or journey.add_state(chat_state or tool_instruction, tools, id)
        self.transitions.append(Transition(self, target, condition))
        journey.book.changed()
        return self.transitions[-1]


END_JOURNEY = JourneyState(None, "end")


class Journey(Rule):
    def __init__(
        self,
        book: Rulebook,
        title: str,
        description: str,
        conditions: Sequence[str],
        **options: Unpack[RuleOptions],
    ) -> None:
        if isinstance(conditions, str) or not conditions:
            raise SetupError("a journey takes a list of one or more conditions")
        condition = "; or ".join(conditions)
        super().__init__(
            book, digest(title), condition=condition, action=description, title=title, **options
        )
        self.initial_state = JourneyState(self, "start")
        self.states: dict[str, JourneyState] = {}
        self.guidelines: list[Rule] = []

    async def create_guideline(
        self, condition: str | None = None, action: str = "", **options: Unpack[RuleOptions]
    ) -> Rule:
        """A guideline that counts only while this journey is active."""
        self.guidelines.append(self.book.add_guideline(condition, action, self, options))
        return self.guidelines[-1]

    def add_state(self, action: str, tools: Sequence[object], id: str | None) -> JourneyState:
        if id in (*self.states, END_JOURNEY.id, self.initial_state.id):
            raise SetupError(f"the journey {self.title!r} already has a state {id!r}")
        checked = self.book.register_tools(tools)
        if not id:
            id = base = digest(action, [tool.name for tool in checked])
            while id in self.states:
                id = digest(base, id)
        self.states[id] = JourneyState(self, id, action, checked)
        return self.states[id]

    def tools_at(self, state_id: str | None) -> list[Tool]:
        """A tool state's tools, and those of the tool states that can follow without a reply."""
        if state_id in self.states:
            run = [self.states[str(state_id)]]
        elif state_id == END_JOURNEY.id:
            run = []
        else:
            run = [t.target for t in self.initial_state.transitions]
        for state in run:
            if state.tools:
                run += [t.target for t in state.transitions if t.target not in run]
        return [*self.tools, *(tool for state in run for tool in state.tools)]

    def step_names(self) -> dict[str, str]:
        """What prompts call each state."""
        numbered = {id: str(number) for number, id in enumerate(self.states, 1)}
        return numbered | {END_JOURNEY.id: "end", self.initial_state.id: "start"}

    def chart(self) -> str:
        names = self.step_names()

        def exits(state: JourneyState) -> str:
            conditional_first = sorted(state.transitions, key=lambda t: not t.condition)
            ways = [
                (f"if {t.condition}: " if t.condition else "otherwise: " if index else "")
                + ("end" if t.target is END_JOURNEY else f"step {names[t.target.id]}")
                for index, t in enumerate(conditional_first)
            ]
            return "; ".join(ways) or "end"

        lines = [f"  Begin with {exits(self.initial_state)}"]
        for state in self.states.values():
            call = f"Call {', '.join(tool.name for tool in state.tools)}." if state.tools else ""
            work = " ".join(filter(None, (call, state.action)))
            lines.append(f"  Step {names[state.id]}: {work} -> {exits(state)}")
        return "\n".join(lines)
