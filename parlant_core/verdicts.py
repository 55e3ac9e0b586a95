"""Whether a rule applies now."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RuleEvaluation:
    is_relevant: bool
    reasoning: str = ""
    step: str | None = None
    """For a journey: the id of the state to carry out now."""
