import re
import sqlite3
from contextlib import closing

import parlant_core as p
from tests.api.rest import rest
from tests.support.channels import Flagging


async def test_unknown_ids_are_404_with_the_id_in_the_reason(api):
    session = await api.session()
    message = {"kind": "message", "source": "customer", "message": "Hi"}
    calls = [
        *((method, "/customers/nope", {}) for method in ("GET", "PATCH", "DELETE")),
        *((method, "/sessions/nope", {}) for method in ("GET", "PATCH", "DELETE")),
        *((method, "/sessions/nope/events", message) for method in ("GET", "POST")),
        *((method, f"{session}/events/nope", {}) for method in ("GET", "PATCH")),
        ("GET", "/agents/nope", {}),
        ("GET", "/debug/reports/nope", {}),
        ("GET", f"{session}/attachments/nope", {}),
        ("POST", "/sessions/nope/attachments?filename=a", {}),
        ("POST", "/outbox/nope/retry", {}),
        ("POST", "/sessions", {"agent_id": "nope"}),
        ("POST", "/sessions", {"agent_id": "support", "customer_id": "nope"}),
        ("PATCH", session, {"agent_id": "nope"}),
    ]
    for method, path, body in calls:
        response = await api.request(method, path, json=body)
        assert response.status_code == 404, (method, path)
        assert "'nope'" in response.json()["detail"]


async def test_a_customer_keeps_the_id_it_was_given_and_a_duplicate_is_409(api):
    customer = await api.created("/customers", id="a/b+c@example.com", name="Dana 😀")
    assert await api.read("/customers/a%2Fb%2Bc%40example.com") == customer
    again = await api.post("/customers", json={"id": customer["id"], "name": "Other"})
    assert again.status_code == 409
    assert (await api.post("/customers", json={"name": ""})).status_code == 422
    assert (await api.delete("/customers/guest")).status_code == 409


async def test_a_guest_session_can_be_claimed_once(api):
    session = await api.session()
    assert (await api.read(session))["customer_id"] == "guest"
    for id, status in (("dana", 200), ("eve", 409)):
        await api.created("/customers", id=id, name=id)
        assert (await api.patch(session, json={"customer_id": id})).status_code == status


async def test_manual_mode_silences_the_agent_and_auto_answers_what_waits(api):
    session = await api.session()
    await api.patch(session, json={"mode": "manual"})
    assert await api.ending(session, await api.say(session)) == "ready"
    assert not api.model.requests
    await api.patch(session, json={"mode": "auto"})
    [reply] = await api.read(f"{session}/events", kinds="message", source="ai_agent")
    assert reply["data"]["message"] == "OK"


async def test_paging_visits_each_row_once_even_when_rows_are_deleted_meanwhile(api):
    paths = [await api.session(labels=["odd"] if n % 2 else []) for n in range(5)]
    ids = [path.rpartition("/")[2] for path in paths]
    assert [row["id"] for row in await api.read("/sessions", labels="odd")] == ids[1::2]
    latest = await api.read("/sessions", limit=2, sort="desc")
    assert ([row["id"] for row in latest["items"]], latest["total_count"]) == (ids[:2:-1], 5)

    visited, page = [], {"has_more": True, "next_cursor": ""}
    while page["has_more"]:
        page = await api.read("/sessions", limit=2, cursor=page["next_cursor"])
        visited += [row["id"] for row in page["items"]]
        await api.delete(f"/sessions/{visited[-1]}")
    assert visited == ids
    for bad in ({"limit": 0}, {"limit": 1, "cursor": "junk"}):
        assert (await api.get("/customers", params=bad)).status_code == 422
    assert (await api.delete("/sessions")).status_code == 422


async def test_deleting_a_customer_leaves_nothing_of_theirs_in_any_table(tmp_path):
    def tables_naming(word):
        with closing(sqlite3.connect(tmp_path / "parlant.db")) as database:
            dump = [line for line in database.iterdump() if word in line.lower()]
        return {line.split('"')[1].removeprefix("parlant_") for line in dump}

    channel = Flagging()
    async with rest(tmp_path, channel=channel) as api:
        for name in ("zelda", "quentin"):
            await channel.receive(
                f"I am {name}", name, f"{name}-thread", attachments=[p.File(f"{name}.txt", b"x")]
            )
            await channel.inbox.skip(f"s{len(name)}", "automated", sender=f"mail:{name}")
        await channel.got(2)
        [session] = await api.read("/sessions", customer_id="mail:zelda")
        assert tables_naming("zelda") >= {"events", "attachments", "outbox", "skipped"}
        assert "reports" in tables_naming(session["id"])
        kept = tables_naming("quentin")

        assert (await api.delete("/customers/mail:zelda")).status_code == 204
        assert tables_naming("zelda") == set()
        # The ids of their messages stay, so that a redelivery cannot bring them back.
        assert tables_naming(session["id"]) <= {"received"}
        assert tables_naming("quentin") == kept


async def test_the_docs_page_shows_every_call_and_loads_nothing(api):
    schema, page = await api.read("/openapi.json"), (await api.get("/docs")).text
    feed = schema["paths"]["/sessions/{session_id}/events"]
    assert {"kinds", "min_offset", "sse"} < {given["name"] for given in feed["get"]["parameters"]}
    assert {given["name"] for given in feed["post"]["parameters"]} == {
        "session_id",
        "Idempotency-Key",
    }
    assert "NewEvent" in str(feed["post"]["requestBody"])
    for path, operations in schema["paths"].items():
        assert all(f"<b>{method.upper()}</b> {path}<" in page for method in operations)
    links = set(re.findall(r'(?:href|src)="([^"]*)"', page))
    assert links - {f"#{id}" for id in re.findall(r'id="([^"]*)"', page)} == {"openapi.json"}
    assert "<script" not in page
