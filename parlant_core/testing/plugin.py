"""Has pytest collect and report scenarios: `pytest -p parlant_core.testing.plugin`."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Any

import pytest

from parlant_core.testing.runner import DEFAULT_TIMEOUT_SECONDS, Run, Runner
from parlant_core.testing.suite import Scenario

_RUNNER = pytest.StashKey[Runner]()
_STEPS = pytest.StashKey[list[str]]()
__tracebackhide__ = True


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("parlant", "agent scenarios")
    group.addoption("--scenario-timeout", type=float, default=DEFAULT_TIMEOUT_SECONDS)
    group.addoption("--scenarios-at-once", type=int, default=1)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(
    collector: pytest.Collector, name: str, obj: object
) -> list[ScenarioItem] | None:
    scenario = getattr(obj, "scenario", None) if inspect.isfunction(obj) else None
    if not isinstance(scenario, Scenario):
        return None
    count = scenario.repetitions
    names = [f"{name}[{n}/{count}]" for n in range(1, count + 1)] if count > 1 else [name]
    marks = getattr(obj, "pytestmark", [])
    return [
        ScenarioItem.from_parent(collector, name=each, run=Run(each, scenario), marks=marks)
        for each in names
    ]


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if lines := terminalreporter.config.stash.get(_STEPS, []):
        terminalreporter.section("unfolded steps")
        terminalreporter.line("\n".join(lines))


class ScenarioItem(pytest.Item):
    def __init__(self, *, run: Run, marks: list[pytest.Mark], **options: Any) -> None:
        super().__init__(**options)
        self.run = run
        self.own_markers += marks

    def setup(self) -> None:
        if _RUNNER in self.config.stash:
            return
        at_once = max(1, self.config.getoption("--scenarios-at-once"))
        runner = Runner(self.config.getoption("--scenario-timeout"), at_once)
        self.config.stash[_RUNNER] = runner
        self.session.addfinalizer(runner.close)
        for item in self.session.items if at_once > 1 else ():
            # Only when its turn comes does pytest decide whether a marked test runs.
            marks = {mark.name for mark in item.iter_markers()}
            if isinstance(item, ScenarioItem) and not marks & {"skip", "skipif", "xfail"}:
                runner.start(item.run)

    def runtest(self) -> None:
        try:
            self.config.stash[_RUNNER].wait_for(self.run)
        finally:
            lines = [f"{self.nodeid} {step}" for step in self.run.steps]
            self.config.stash.setdefault(_STEPS, []).extend(lines)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if not self.config.getoption("fulltrace"):
            excinfo.traceback = excinfo.traceback.cut(path=__file__).filter(excinfo)
        return super().repr_failure(excinfo, style or "short")

    def reportinfo(self) -> tuple[Path, int, str]:
        return (
            self.path,
            inspect.unwrap(self.run.scenario.body).__code__.co_firstlineno - 1,
            self.name,
        )
