"""`parlant-test`, on files as a user writes them."""

import asyncio
import subprocess
import sys
import textwrap

import pytest

from parlant_core.testing.cli import main

HEAD = """
import asyncio, pytest
from parlant_core.testing import ScriptedModel, Suite
from parlant_core.testing.steps import AgentMessage, CustomerMessage

judge = ScriptedModel(then=lambda request: {{"reason": "So", "holds": "rude" not in request.text}})
suite = Suite(server_url={url!r}, agent_id="support", judge=judge)

def note(*words):
    with open("notes", "a") as notes:
        print(*words, file=notes)
"""
HOOKS = """
@suite.before_all
async def prepare():
    suite.context["word"] = "Hello"
    note("before all")

@suite.after_all
async def tidy():
    note("after all")

@suite.before_each
async def before(name):
    note("before", name)

@suite.after_each
def after(name, passed, error):
    note("after", name, passed, error and error.splitlines()[0])
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Returns the exit status, the output and the lines that the file noted."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def run(source, *options, url="http://127.0.0.1:0", command=main):
        path, notes = tmp_path / "scenarios.py", tmp_path / "notes"
        path.write_text(HEAD.format(url=url) + HOOKS + textwrap.dedent(source))
        notes.write_text("")
        status = command([str(path), "--import-mode=importlib", "--capture=sys", *options])
        del sys.modules["scenarios"]
        return status, capsys.readouterr().out, notes.read_text().splitlines()

    return run


async def test_scenarios_repetitions_steps_and_hooks_run_against_a_server(run, server):
    source = """
        @suite.scenario(repetitions=2)
        async def greeting():
            async with suite.session() as session:
                await (await session.send(suite.context["word"])).should("be kind")

        @suite.scenario
        async def test_flow():
            async with suite.session() as session:
                await session.unfold([
                    CustomerMessage("Hi"), AgentMessage("Hello", should="be rude"),
                    CustomerMessage("Oh"), AgentMessage(should="be kind"),
                ])
    """
    status, output, notes = await asyncio.to_thread(run, source, url=server.url)
    assert status == 1 and "1 failed, 2 passed" in output
    assert "test_flow step 2 failed" in output and "test_flow step 4 passed" in output
    assert "await session.unfold" in output and "runner.py" not in output
    assert notes == [
        "before all",
        "before greeting[1/2]",
        "after greeting[1/2] True None",
        "before greeting[2/2]",
        "after greeting[2/2] True None",
        "before test_flow",
        "after test_flow False step 2 failed: The reply should be rude",
        "after all",
    ]


def test_parallel_scenarios_overlap_and_leave_out_the_filtered_and_skipped(run):
    source = """
        meeting = asyncio.Barrier(3)

        @suite.scenario(repetitions=3)
        async def test_meet():
            await meeting.wait()

        @suite.scenario
        async def test_other(): ...

        @pytest.mark.skip
        @suite.scenario
        async def test_meet_later(): ...
    """
    status, output, notes = run(source, "--parallel", "-k", "meet", "--timeout", "20")
    assert status == 0 and "3 passed, 1 skipped, 1 deselected" in output
    assert notes.count("before all") == notes.count("after all") == 1 and len(notes) == 8


def test_a_scenario_that_takes_too_long_fails_and_the_next_one_runs(run):
    source = """
        @suite.scenario
        async def test_slow():
            await asyncio.Event().wait()

        @suite.scenario
        async def test_values():
            word = "Hello"
            assert word == "Bye"
    """
    status, output, notes = run(source, "--timeout", "0.05")
    assert status == 1 and "2 failed" in output and "'Hello' == 'Bye'" in output
    assert notes[2].startswith("after test_slow False test_slow took more than 0.05 seconds")


@pytest.mark.parametrize("hook", ["before_all", "before_each", "after_each", "after_all"])
def test_a_failing_hook_fails_the_run(run, hook):
    source = f"""
        @suite.{hook}
        async def broken(*arguments):
            raise RuntimeError("The hook broke")

        @suite.scenario
        async def test_fine():
            note("ran")
    """
    status, output, notes = run(source)
    assert status == 1 and "The hook broke" in output and notes[-1] == "after all"
    assert ("ran" in notes) == hook.startswith("after")


def test_running_no_scenario_is_not_a_success(run):
    source = """
        @suite.scenario
        async def test_fine(): ...
    """
    assert run(source, "-k", "absent")[0] == pytest.ExitCode.NO_TESTS_COLLECTED
    status, output, _ = run(source, command=pytest.main)
    assert status == 1 and "run scenarios with parlant-test" in output


def test_the_package_imports_without_pytest_and_the_command_names_the_extra():
    program = (
        "import sys; sys.modules['pytest'] = None\n"
        "from parlant_core.testing import ChannelContract, Suite, cli; cli.main([])"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 2 and "parlant-channels[testing]" in result.stderr
