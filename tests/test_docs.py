"""Runs the manual's Python samples, page by page. Nothing in them is allowed to connect."""

import ast
import asyncio
import inspect
import re
from pathlib import Path

import pytest

import parlant_core as p
from parlant_adapters.email import EmailChannel
from parlant_core.testing import ScriptedModel, serving
from tests.support.engine import WordEmbedder

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CLOSED = "127.0.0.1:9"
SETTINGS = {
    "PARLANT_MODEL": "canned",
    "OPENAI_API_KEY": "key",
    "OPENAI_BASE_URL": f"http://{CLOSED}",
    "ANTHROPIC_API_KEY": "key",
    "ANTHROPIC_BASE_URL": f"http://{CLOSED}",
    "EMAIL_ADDRESS": "help@shop.example",
    "EMAIL_PASSWORD": "password",
    "EMAIL_IMAP_URL": f"imap://{CLOSED}",
    "EMAIL_SMTP_URL": f"smtp://{CLOSED}",
    "SLACK_BOT_TOKEN": "xoxb-token",
    "SLACK_APP_TOKEN": "xapp-token",
    "SLACK_API_URL": f"http://{CLOSED}/api/",
    "DISCORD_TOKEN": "token",
    "WEBHOOK_REPLY_URL": f"http://{CLOSED}/replies",
    "WEBHOOK_SECRET": "whsec_" + "A" * 32,
}


def samples(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```$", page.read_text())


@p.tool
async def find_order(number: str) -> str:
    return "Shipped"


async def declare_only(server):
    await server.stop()


async def local_tools(url, **options):
    return {"refund": p.tool(name="refund")(find_order.function)}


@pytest.mark.parametrize("page", [*filter(samples, PAGES)], ids=lambda page: page.name)
async def test_the_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)
    async with serving(tmp_path, model=ScriptedModel(), embedder=WordEmbedder()) as server:
        names = {"p": p, "server": server, "agent": await server.create_agent("Sample")}
        names |= {"channel": EmailChannel.from_env(), "find_order": find_order}
        names["raw"] = b"From: dana@example.com\n\nThe blue one, please."
        with monkeypatch.context() as offline:
            offline.setattr(p.Server, "start", declare_only)
            offline.setattr(p.RemoteServer, "start", declare_only)
            offline.setattr(p, "mcp_tools", local_tools)
            for sample in samples(page):
                code = compile(sample, page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
                # In a thread, since a whole program starts an event loop of its own.
                if inspect.iscoroutine(started := await asyncio.to_thread(eval, code, names)):
                    await started
    for name, test in list(names.items()):
        if name.startswith("test_") and inspect.isfunction(test) and test.__code__.co_argcount:
            await test(tmp_path / name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)(?:#([^)]+))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)$", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
