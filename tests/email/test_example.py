from parlant_core.testing import ScriptedModel, call, eventually
from tests.email.mails import mail, text_of
from tests.email.program import running_example
from tests.support.model_server import model_server


async def test_the_example_answers_a_mailbox_and_stops_on_sigterm(tmp_path, host):
    model = ScriptedModel(call("find_order", number="5567"), "It arrives on Friday.")
    login = {name: getattr(host, name) for name in ("address", "password", "imap_url", "smtp_url")}
    async with model_server(model) as url, running_example(tmp_path, url, **login) as process:
        await host.deliver(mail())
        [reply] = await eventually(lambda: host.replies, timeout=30)
        process.terminate()
        assert await process.wait() == 0
    assert text_of(reply) == "It arrives on Friday."
    assert "Shipped, arrives on Friday" in model.requests[-1].text
