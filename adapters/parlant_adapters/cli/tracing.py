"""`trace`."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from parlant_adapters.cli.output import quote, say
from parlant_core.inspection import open_records


class _Step(NamedTuple):
    time: float
    title: str
    text: str = ""


async def show_trace(trace_id: str, as_json: bool) -> None:
    async with open_records() as records:
        report = await records.get_report(trace_id.strip("[] "))
    if as_json:
        say(json.dumps(report, indent=2, sort_keys=True))
        return
    steps = sorted(_steps(report), key=lambda step: step.time)
    start, usage = steps[0].time if steps else 0, report["usage"]
    say(report["trace_id"], label="Trace    ")
    say(report["session_id"], label="Session  ")
    if steps:
        say(f"{datetime.fromtimestamp(start, UTC):%Y-%m-%d %H:%M:%S} UTC", label="Began    ")
    say(f"{usage['input_tokens']:,} in, {usage['output_tokens']:,} out", label="Tokens   ")
    say()
    for step in steps:
        say(step.title, label=f"{step.time - start:+7.2f} s  ")
        if step.text:
            quote(step.text, indent=11)
    for title, lines in _sections(report).items():
        if lines:
            say()
            say(label=title)
        for line in lines:
            say(line, label="  ")


def _steps(report: dict[str, Any]) -> Iterator[_Step]:
    for event in report["timeline"]:
        time, data = event["time"], event["data"]
        if event["kind"] == "message":
            who = "customer" if event["source"] == "customer" else "agent"
            yield _Step(time, f"The {who} wrote", data["message"])
        elif event["kind"] == "tool":
            for call in data["tool_calls"]:
                title = f"Called {call['tool_id']} with {_json(call['arguments'])}"
                yield _Step(time, title, _json(call.get("result")))
        elif event["kind"] == "status" and (ending := _ending(data)):
            yield _Step(time, ending)
    for request in report["requests"]:
        took = f"{request['seconds']:.2f} s" if "input_tokens" in request else "no answer"
        yield _Step(request["time"], f"Asked {request['model']} ({request['route']}): {took}")
    for line in report["logs"]:
        yield _Step(line["time"], f"Logged ({line['level'].lower()})", line["message"])


def _ending(status: dict[str, Any]) -> str | None:
    details = status.get("data") or {}
    if handoff := details.get("handoff"):
        return f"Handed to a person: {handoff}"
    failed = f"Failed: {details.get('reason', 'see the log')}"
    return {"ready": "Finished", "cancelled": "Cancelled", "error": failed}.get(status["status"])


def _sections(report: dict[str, Any]) -> dict[str, list[str]]:
    return {
        "Rules found": [f"{rule['score']:.3f}  {rule['rule']}" for rule in report["discovered"]],
        "Rules judged": [
            f"{'holds' if rule['holds'] else 'no':<5}  {rule['rule']}"
            + (f" ({rule['reason']})" if rule["holds"] and rule["reason"] else "")
            for rule in report["verdicts"]
        ],
        "Journeys": [f"{id} is at {state}" for id, state in report["journeys"].items()],
        "Reviews": [
            f"{review['of']}: {'passed' if review['passed'] else 'stopped.'} {review['correction']}"
            for review in report["reviews"]
        ],
    }


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
