"""What a turn did and why, gathered for its diagnostic report."""

import logging
from dataclasses import dataclass, field
from typing import Any

from parlant_core import current

_MAX_LOG_LINES = 200


@dataclass
class Report:
    discovered: list[dict[str, Any]] = field(default_factory=list)
    verdicts: list[dict[str, Any]] = field(default_factory=list)
    in_play: list[str] = field(default_factory=list)
    """Rules shown for this turn, besides those that every prompt has."""
    journeys: dict[str, str] = field(default_factory=dict)
    reviews: list[dict[str, Any]] = field(default_factory=list)
    requests: list[dict[str, Any]] = field(default_factory=list)
    logs: list[dict[str, Any]] = field(default_factory=list)

    def usage(self) -> dict[str, int]:
        names = ("input_tokens", "output_tokens", "cached_tokens")
        return {name: sum(request.get(name, 0) for request in self.requests) for name in names}

    def as_json(self) -> dict[str, Any]:
        return {name: part.copy() for name, part in vars(self).items()} | {"usage": self.usage()}


class CopyToReport(logging.Filter):
    """Copies each line logged during a turn into that turn's report, whatever the log's level."""

    def filter(self, record: logging.LogRecord) -> bool:
        context = current.turn.get()
        if context and record.levelno >= logging.INFO and len(context.report.logs) < _MAX_LOG_LINES:
            line = {"time": record.created, "level": record.levelname}
            context.report.logs.append(line | {"message": record.getMessage()[:2000]})
        return logging.getLogger("parlant_core").isEnabledFor(record.levelno)


turn_logger = logging.getLogger("parlant_core.turn")
turn_logger.setLevel(logging.DEBUG)
turn_logger.addFilter(CopyToReport())
