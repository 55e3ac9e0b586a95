import parlant_core as p
from parlant_core.testing import call, eventually
from tests.api.rest import rest
from tests.support.channels import Flagging
from tests.support.engine import holds


async def first(api, path, **params):
    return (await eventually(lambda: api.read(path, **params)))[0]


async def test_drafts_can_be_edited_approved_and_discarded(tmp_path):
    channel = Flagging()
    async with rest(tmp_path, channel=channel, draft_mode=True) as api:
        await channel.receive("a")
        draft = f"/outbox/{(await first(api, '/outbox', state='held'))['key']}"
        assert (await api.post(f"{draft}/approve", json={"text": " "})).status_code == 422
        assert (await api.post(f"{draft}/approve", json={"text": "Edited"})).status_code == 204
        assert (await api.post(f"{draft}/discard")).status_code == 409
        for action in ("discard", "approve"):
            await channel.receive("b")
            key = (await first(api, "/outbox", state="held"))["key"]
            assert (await api.post(f"/outbox/{key}/{action}")).status_code == 204
        assert await channel.got(2) == ["Edited", "OK"]
        assert (await api.get("/outbox", params={"state": "bogus"})).status_code == 422


async def test_a_waiting_call_runs_only_if_approved(tmp_path):
    refunded = []

    @p.tool(consequential=True)
    async def refund(amount: int) -> None:
        """Refund."""
        refunded.append(amount)

    channel, calls = Flagging(), [call("refund", amount=9), call("refund", amount=5)]

    def answer(request):
        if request.route == "matching":
            return holds("needs something")(request)
        if request.route == "review.tools":
            return {"problems": []}
        return calls.pop(0) if calls else "Done"

    steps = [answer] * 10
    async with rest(tmp_path, *steps, channel=channel, tools=[refund], draft_mode=True) as api:
        await channel.receive("a")
        for action, amount in (("decline", 9), ("approve", 5)):
            waiting = await first(api, "/waiting-calls")
            assert waiting["arguments"] == {"amount": amount}
            assert (await api.post(f"/waiting-calls/{waiting['id']}/{action}")).status_code == 204
        await first(api, "/outbox", state="held")
        assert refunded == [5]


async def test_skipped_and_failed_messages_show_and_can_be_taken_up(tmp_path):
    channel = Flagging()
    channel.failures.extend([p.Rejected("full"), p.Rejected("full")])
    async with rest(tmp_path, channel=channel) as api:
        [health] = await api.read("/channels")
        assert (health["name"], health["state"]) == ("mail", "listening")
        await channel.receive("a", needs_person="forged")
        skipped = await first(api, "/skipped")
        assert await api.read("/skipped", before=skipped["id"]) == []
        assert (await api.post(f"/skipped/{skipped['id']}/answer")).status_code == 204
        for action in ("retry", "dismiss"):
            key = (await first(api, "/outbox", state="failed"))["key"]
            assert 'state="failed"' in (await api.get("/metrics")).text
            assert (await api.post(f"/outbox/{key}/{action}")).status_code == 204
        assert (await first(api, "/outbox", state="dismissed"))["error"] == "full"
