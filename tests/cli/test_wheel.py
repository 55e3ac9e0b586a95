"""The built wheel, in an environment of its own and away from the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

pytestmark = [pytest.mark.download, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[2]
PYTHON = "venv/bin/python"
COMMAND = "venv/bin/parlant-channels"
NEEDS = {
    "email": [PYTHON, "-c", "import parlant_adapters.email"],
    "slack": [PYTHON, "-c", "import parlant_adapters.slack"],
    "discord": [PYTHON, "-c", "import parlant_adapters.discord"],
    "postgres": [COMMAND, "copy-store", "postgresql://127.0.0.1:9/a", "sqlite:///b.db"],
    "mcp": [
        PYTHON,
        "-c",
        "import asyncio, parlant_core as p; asyncio.run(p.mcp_tools('http://127.0.0.1:9'))",
    ],
    "testing": ["venv/bin/parlant-test"],
    "demo": [COMMAND, "demo"],
}


def run(*command, succeeds=True):
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    output = result.stdout + result.stderr
    assert (result.returncode == 0) == succeeds, output
    return output


def install(requirement):
    run(PYTHON, "-m", "pip", "install", "--no-compile", "-c", ROOT / "constraints.txt", requirement)


def console_files():
    """Runs the program that `init` wrote, and fetches a page and all that it links to."""
    settings = {"PARLANT_MODEL": "canned", "PARLANT_PORT": "0"}
    settings |= {"WEBHOOK_REPLY_URL": "http://127.0.0.1:9", "PARLANT_ADMIN_API_KEY": "k" * 32}
    with subprocess.Popen(
        [PYTHON, "agent.py"], env=os.environ | settings, stderr=subprocess.PIPE, text=True
    ) as agent:
        try:
            url = next(m[1] for line in agent.stderr if (m := re.search(r"Serving at (\S+)", line)))
            with httpx.Client(base_url=url, follow_redirects=True, trust_env=False) as browser:
                page = browser.post("/console/login", data={"key": "k" * 32}).text
                links = re.findall(r'(?:href|src)="(/console/[^"]*)"', page)
                return {link.rpartition("/")[2]: browser.get(link).status_code for link in links}
        finally:
            agent.terminate()


def test_the_wheel_serves_the_console_names_each_missing_extra_and_runs_the_demo():
    run(sys.executable, "-m", "venv", "venv")
    run(PYTHON, "-m", "pip", "wheel", "--no-deps", ROOT)
    install(next(Path().glob("*.whl")))

    run(COMMAND, "init", "webhook")
    files = console_files()
    assert files.keys() >= {"console.js", "base.css", "logo.svg", "playground"}
    assert set(files.values()) == {200}

    for extra, command in NEEDS.items():
        assert f"pip install 'parlant-channels[{extra}]'" in run(*command, succeeds=False)
    install("parlant-channels[demo]")
    assert "Returns are free" in run(COMMAND, "demo")
    assert "slack-manifest.json" in run(COMMAND, "init", "slack")
