"""A turn's report as steps in plain words, for the console and the command line."""

from collections.abc import Iterator
from typing import Any, NamedTuple

_REQUESTS = {
    "react": "Asked the model what to do",
    "matching": "Asked the model which rules hold",
    "review.tools": "Had the tool calls reviewed",
    "review.message": "Had the reply reviewed",
}
_CANCELLED = "A newer message, a person or a request to cancel came first."


class Step(NamedTuple):
    time: float
    kind: str
    """question, reply, request, tool, log, warning, failure, cancellation, handoff or end."""
    title: str
    text: str = ""
    call: dict[str, Any] | None = None


def timeline(report: dict[str, Any]) -> list[Step]:
    steps = [step for event in report["timeline"] for step in _from_event(event)]
    steps += map(_from_request, report["requests"])
    steps += map(_from_log, report["logs"])
    return sorted(steps, key=lambda step: step.time)


def _from_event(event: dict[str, Any]) -> Iterator[Step]:
    time, data = event["time"], event["data"]
    if event["kind"] == "tool":
        for call in data["tool_calls"]:
            yield Step(time, "tool", f"Called {call['tool_id']}", call=call)
    elif event["kind"] == "status":
        yield from _from_status(time, data["status"], data.get("data") or {})
    elif event["kind"] == "message":
        if event["source"] == "customer":
            yield Step(time, "question", "The customer wrote", data["message"])
        elif event["metadata"].get("edited"):
            yield Step(time, "reply", "The reply, as a person edited it", data["message"])
        else:
            yield Step(time, "reply", "The agent wrote", data["message"])


def _from_status(time: float, status: str, details: dict[str, Any]) -> Iterator[Step]:
    if status == "error":
        yield Step(time, "failure", "The turn failed", details.get("reason", ""))
    elif status == "cancelled":
        yield Step(time, "cancellation", "The turn was cancelled", _CANCELLED)
    if details.get("handoff"):
        yield Step(time, "handoff", "Handed to a person", details["handoff"])
    elif status == "ready":
        yield Step(time, "end", "Finished")


def _from_request(request: dict[str, Any]) -> Step:
    facts = [request["model"]]
    if "seconds" in request:
        facts.append(f"{request['seconds']:.2f} s")
    if "input_tokens" in request:
        cached = f" ({request['cached_tokens']:,} cached)" if request.get("cached_tokens") else ""
        facts.append(
            f"{request['input_tokens']:,} tokens in{cached}, {request['output_tokens']:,} out"
        )
    else:
        facts.append("no answer")
    title = _REQUESTS.get(request["route"], f"Asked the model: {request['route']}")
    return Step(request["time"], "request", title, ", ".join(facts))


def _from_log(line: dict[str, Any]) -> Step:
    kind = {"WARNING": "warning", "ERROR": "failure"}.get(line["level"], "log")
    return Step(line["time"], kind, f"Log: {line['level'].lower()}", line["message"])
