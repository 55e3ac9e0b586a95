import json

from parlant_core.testing import eventually
from tests.webhook.peer import OTHER_SECRET, SECRET, message, signed

BODY = json.dumps(message()).encode()


async def test_only_a_fresh_signature_over_the_exact_request_is_accepted(start, peer):
    good = signed(BODY)
    refused = [
        ({}, "missing header"),
        (signed(BODY, secret=OTHER_SECRET), "no signature matches"),
        (signed(BODY + b" "), "no signature matches"),
        (good | {"webhook-id": "m2"}, "no signature matches"),
        (good | {"webhook-signature": "v2" + good["webhook-signature"][2:]}, "no signature"),
        (good | {"webhook-signature": "v1,é"}, "no signature matches"),
        (good | {"webhook-timestamp": good["webhook-timestamp"] + "000"}, "whole seconds"),
        (signed(BODY, age=400), "300 seconds"),
        (signed(BODY, age=-400), "300 seconds"),
        (signed(BODY, id="m" * 257), "at most 256"),
    ]
    async with start() as server:
        for headers, reason in refused:
            status, answer = await peer.post_raw(BODY, headers)
            assert status == 401 and reason in answer["detail"]
        assert await server.list_sessions() == []
        several = good | {"webhook-signature": f"v1,AAAA {good['webhook-signature']}"}
        assert await peer.post_raw(BODY, several) == (200, {"outcome": "stored"})


async def test_a_bad_event_is_refused_by_name_and_does_not_use_up_its_id(start, peer):
    misspelt = message()
    misspelt["data"]["author"]["verifed"] = False
    refused = [
        (b"{", "not JSON"),
        (b"\xff", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "JSON object"),
        ({"type": "message.created"}, "data: Field required"),
        ({"type": "message", "data": {}}, "'message.created' or 'thread.returned'"),
        (misspelt, "data.author.verifed"),
        (message(reply_url=f"{peer.url}/elsewhere"), "data.reply_url"),
        (message(None), "data.text"),
        (message(thread=""), "data.thread"),
        (message(role="boss"), "data.role"),
        (message(url="https://shop.example/> **bold**"), "data.url"),
        (message(url="https://shop.example/\0"), "data.url"),
        (message(metadata={"n": float("nan")}), "data.metadata"),
        (message(attachments=[{"filename": "a", "content": "?"}]), "attachments.0.content"),
    ]
    async with start():
        for event, reason in refused:
            status, answer = await peer.post(event, "m1")
            assert status == 422 and reason in answer["detail"], answer
        odd = message(metadata={"cut": "\ud83d\0"}, title="\ud83d", context="\ud83d")
        odd["data"]["author"]["name"] = "\ud83d"
        with_bom = json.dumps(odd).encode("utf-8-sig")
        assert await peer.post(with_bom, "m1") == (200, {"outcome": "stored"})
        assert (await eventually(peer.data))[0]["metadata"] == {"cut": "\ud83d\0"}
        assert await peer.post(message("x" * 100_001)) == (200, {"outcome": "skipped"})
        assert (await peer.post_raw(b" " * (2**21 + 1), {}))[0] == 413
        unaddressed = message(author="bob", addressed=False)
        assert await peer.post(unaddressed) == (200, {"outcome": "ignored"})


async def test_two_secrets_both_work_and_a_reply_cannot_come_back_as_a_message(start, peer):
    async with start(secret=f"{OTHER_SECRET} {SECRET}"):
        for count, peer.secret in enumerate((SECRET, OTHER_SECRET), 1):
            await peer.post_raw(BODY, signed(BODY, f"m{count}", peer.secret))
            await eventually(lambda count=count: len(peer.data()) == count)
        _, headers, body = peer.attempts[0]
        own = {name: value for name, value in headers.items() if name.startswith("webhook-")}
        status, answer = await peer.post_raw(body, own)
    assert status == 422 and answer["detail"].startswith("type")
