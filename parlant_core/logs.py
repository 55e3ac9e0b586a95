"""Where the log goes when the program has not said."""

import json
import logging
from datetime import UTC, datetime

from parlant_core import current
from parlant_core.settings import LogSettings


class _Formatter(logging.Formatter):
    """Adds the ids of the turn in which a line was logged."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        turn, message = current.turn.get(), super().format(record)
        ids = {"trace_id": turn.tracer.trace_id, "session_id": turn.session.id} if turn else {}
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat()
            line = {"time": time, "level": record.levelname, "logger": record.name}
            return json.dumps(line | {"message": message} | ids)
        trace = f" [{ids['trace_id']}]" if ids else ""
        return f"{self.formatTime(record)} {record.levelname}{trace} {message}"


def log_to_stderr() -> None:
    """Unless the program has set up logging itself."""
    formatter = _Formatter(as_json=LogSettings.load().log_format == "json")
    for name in ("parlant_core", "parlant_adapters", "mapping_store"):
        logger = logging.getLogger(name)
        if not logger.hasHandlers():
            handler = logging.StreamHandler()
            handler.setFormatter(formatter)
            logger.addHandler(handler)
            logger.setLevel(logger.level or logging.INFO)
