"""`trace`."""

import json
from datetime import UTC, datetime
from typing import Any

from parlant_adapters.cli.output import quote, say
from parlant_core.inspection import open_records
from parlant_core.timeline import timeline


async def show_trace(trace_id: str, as_json: bool) -> None:
    async with open_records() as records:
        report = await records.get_report(trace_id.strip("[] "))
    if as_json:
        say(json.dumps(report, indent=2, sort_keys=True))
        return
    steps = timeline(report)
    start, usage = steps[0].time if steps else 0, report["usage"]
    say(report["trace_id"], label="Trace    ")
    say(report["session_id"], label="Session  ")
    if steps:
        say(f"{datetime.fromtimestamp(start, UTC):%Y-%m-%d %H:%M:%S} UTC", label="Began    ")
    say(f"{usage['input_tokens']:,} in, {usage['output_tokens']:,} out", label="Tokens   ")
    say()
    for step in steps:
        say(step.title, label=f"{step.time - start:+7.2f} s  ")
        if step.call:
            quote(f"With {_json(step.call['arguments'])}", indent=11)
            quote(f"Gave {_json(step.call.get('result'))}", indent=11)
        if step.text:
            quote(step.text, indent=11)
    for title, lines in _sections(report).items():
        if lines:
            say()
            say(label=title)
        for line in lines:
            say(line, label="  ")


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
