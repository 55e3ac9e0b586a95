"""What a tool returned, as the JSON that is stored and shown to the model."""

import json
import re
from typing import Any

import pydantic_core

from parlant_core.agents.tools import ToolResult
from parlant_core.engine.report import turn_logger
from parlant_core.limits import MAX_TOOL_RESULT_CHARS
from parlant_core.text import storable

_DEFAULT_REPR = re.compile(r"<.* at 0x[0-9a-fA-F]+>")


def stored_result(result: ToolResult, handoff: str | None) -> dict[str, Any]:
    # Stored with the result, so that a handoff outlives a turn that is then cancelled.
    control = ({"mode": "manual", "reason": handoff} if handoff else {}) | dict(result.control)
    extras = {
        "metadata": result.metadata,
        "control": control,
        "canned_responses": [
            response if isinstance(response, str) else response.content
            for response in result.canned_responses
        ],
        "canned_response_fields": result.canned_response_fields,
    }
    try:
        stored = _as_json({"data": result.data} | {k: v for k, v in extras.items() if v})
    except (TypeError, ValueError) as error:
        turn_logger.warning("A tool's result cannot be stored: %s", error)
        reason = f"The call ran, so do not repeat it, but its result cannot be shown: {error}"
        return _as_json({"error": reason[:500], "control": control})
    text = json.dumps(stored["data"], ensure_ascii=False)
    if len(text) > MAX_TOOL_RESULT_CHARS:
        cut = f"The result has {len(text):,} characters, and only its beginning is shown."
        stored["data"] = {"warning": cut, "beginning": text[:MAX_TOOL_RESULT_CHARS]}
    return stored


def _as_json(fields: dict[str, Any]) -> dict[str, Any]:
    plain = pydantic_core.to_jsonable_python(
        fields, inf_nan_mode="null", bytes_mode="base64", fallback=_plain
    )
    stored: dict[str, Any] = json.loads(storable(json.dumps(plain, ensure_ascii=False)))
    return stored


def _plain(value: Any) -> Any:
    """For what pydantic does not know: database rows, arrays, and objects that can be printed."""
    if hasattr(value, "keys"):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if _DEFAULT_REPR.fullmatch(text := str(value)):
        raise TypeError(f"return a dict or a dataclass in place of the {type(value).__name__}")
    return text
