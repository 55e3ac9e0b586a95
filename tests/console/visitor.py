"""A browser without JavaScript, and a running server for it to visit."""

from contextlib import asynccontextmanager

import httpx
import pytest
from selectolax.lexbor import LexborHTMLParser

import parlant_core as p
from parlant_core.testing import ScriptedModel, eventually, serving
from tests.support.channels import Flagging

KEY = "open-sesame-seven-times"
SCRIPT = {"X-Console": "1"}
on_both_databases = pytest.mark.parametrize(
    "store", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)], indirect=True
)


class Page:
    def __init__(self, response):
        self.response, self.status = response, response.status_code
        self.tree = LexborHTMLParser(response.text)

    def texts(self, selector):
        return [" ".join(node.text().split()) for node in self.tree.css(selector)]

    def text(self, selector="body"):
        return " ".join(self.texts(selector))

    def link(self, label):
        return next((a.attrs["href"] for a in self.tree.css("a") if label in a.text()), None)

    def form(self, label):
        """Where the button with that label posts, and what."""
        for form in self.tree.css("form[method=post]"):
            for button in form.css("button"):
                if label in button.text():
                    fields = {
                        i.attrs["name"]: i.attrs.get("value") or "" for i in form.css("input[name]")
                    }
                    fields |= {t.attrs["name"]: t.text() for t in form.css("textarea")}
                    return button.attrs.get("formaction") or form.attrs["action"], fields
        raise AssertionError(f"no button says {label!r}: {self.texts('button')}")


class Visitor:
    def __init__(self, server, model, channel, http):
        self.server, self.model, self.channel, self.http = server, model, channel, http

    async def open(self, address, **query):
        return Page(await self.http.get(address, params=query or None))

    async def press(self, page, label, headers=None, **typed):
        address, fields = page.form(label)
        return Page(await self.http.post(address, data=fields | typed, headers=headers))

    async def sign_in(self, key=KEY, headers=None):
        return await self.press(await self.open("/console/"), "Sign in", headers, key=key)

    async def sees(self, address, text, selector="main"):
        async def shown():
            page = await self.open(address)
            return text in page.text(selector) and page

        return await eventually(shown)

    async def conversation(self, text="Where is my order?", **fields):
        """Have a customer write, and return the address of the latest conversation."""
        await self.channel.receive(text, **fields)
        return f"/console/conversations/{(await self.server.list_sessions())[-1].id}"

    async def names(self, **query):
        """Everyone in the list, however many pages and search steps it takes."""
        page, names = await self.open("/console/", **query), []
        while True:
            names += page.texts(".row-name")
            if not (more := page.link("Older") or page.link("Look further")):
                return names
            page = await self.open(more)


@asynccontextmanager
async def visiting(store, *steps, key=None, channel=None, tools=(), draft_mode=False, **options):
    channel = channel or Flagging(pacing=p.Pacing(settle_seconds=0))
    model = ScriptedModel(*steps, then=answer_by_route)
    async with serving(store, model=model, admin_api_key=key) as server:
        agent = await server.create_agent("Support", "Helps with orders.", **options)
        await agent.create_guideline("They ask about an order", "Look it up", tools=tools)
        await server.add_channel(channel, agent=agent, draft_mode=draft_mode)
        await server.start()
        await server.connected(channel)
        async with httpx.AsyncClient(
            base_url=server.url, follow_redirects=True, trust_env=False, verify=False
        ) as http:
            yield Visitor(server, model, channel, http)


def answer_by_route(request):
    return {"matching": HOLDS, "review.tools": {"problems": []}}.get(
        request.route, "Happy to help."
    )


HOLDS = {"matches": [{"reason": "they named an order", "item": 1, "step": ""}]}
