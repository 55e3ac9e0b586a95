"""A running server and an HTTP client for it."""

from contextlib import asynccontextmanager

import httpx2

from parlant_core.testing import ScriptedModel, serving


class Rest(httpx2.AsyncClient):
    async def created(self, path, headers=None, **body):
        response = await self.post(path, json=body, headers=headers)
        assert response.status_code == 201, response.text
        return response.json()

    async def read(self, path, **params):
        response = await self.get(path, params=params)
        assert response.status_code == 200, response.text
        return response.json()

    async def session(self, **body):
        """The new session's path."""
        return f"/sessions/{(await self.created('/sessions', agent_id='support', **body))['id']}"

    async def say(self, session, text="Hello", **body):
        message = {"kind": "message", "source": "customer", "message": text}
        return await self.created(f"{session}/events", **message | body)

    async def ending(self, session, posted):
        """The final status of a posted message's trace."""
        offset = posted["offset"] + 1
        while True:
            [*_, last] = await self.read(
                f"{session}/events", min_offset=offset, kinds="status", trace_id=posted["trace_id"]
            )
            if last["data"]["status"] in ("ready", "cancelled", "error"):
                return last["data"]["status"]
            offset = last["offset"] + 1

    async def texts(self, session, **filters):
        events = await self.read(f"{session}/events", kinds="message", wait_for_data=0, **filters)
        return [event["data"]["message"] for event in events]


@asynccontextmanager
async def rest(folder, *steps, key=None, channel=None, tools=(), **agent_options):
    chunk_seconds = agent_options.pop("chunk_seconds", 0)
    draft_mode = agent_options.pop("draft_mode", False)
    model = ScriptedModel(*steps, then="OK", chunk_seconds=chunk_seconds)
    async with serving(folder, model=model, admin_api_key=key) as server:
        agent = await server.create_agent("Support", "Helps.", **agent_options)
        if tools:
            await agent.create_guideline("The customer needs something", "Do it", tools=tools)
        if channel:
            await server.add_channel(channel, agent=agent, draft_mode=draft_mode)
        await server.start()
        if channel:
            await server.connected(channel)
        # `verify` only spares loading certificates: the server speaks plain HTTP.
        async with Rest(base_url=server.url, trust_env=False, verify=False, timeout=20) as client:
            client.server, client.model = server, model
            yield client
