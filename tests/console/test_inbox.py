import asyncio

import parlant_core as p
from mapping_store.browsing import search
from parlant_core.testing import call
from tests.console.visitor import SCRIPT, on_both_databases

pytestmark = on_both_databases


async def add_customers(server, count, labelled=()):
    async def add(number):
        customer = await server.create_customer(f"Customer {number}")
        labels = ["vip"] if number in labelled else ["vip-ish"]
        await server.create_session("support", customer.id, labels=labels)

    await asyncio.gather(*map(add, range(count)))


async def test_the_list_shows_the_latest_conversation_first_with_its_last_message(visitor):
    await visitor.sees(await visitor.conversation(author="ann", title="Order 7"), "Sent")
    await visitor.conversation("Anyone?", author="bob", thread="t2", needs_person="capped")
    page = await visitor.open("/console/")
    assert page.texts(".row-name") == ["Bob", "Ann"]
    assert page.texts(".row-title") == ["Order 7"]
    assert page.texts(".row-preview") == ["Anyone?", "Agent: Happy to help."]


async def test_pages_hold_each_conversation_once_even_when_times_tie(visitor, monkeypatch):
    monkeypatch.setattr("mapping_store.sessions.now", lambda: 1_700_000_000.25)
    await add_customers(visitor.server, 85)
    assert len((await visitor.open("/console/")).texts(".row")) == 40
    assert sorted(await visitor.names()) == sorted(f"Customer {n}" for n in range(85))


async def test_a_search_or_label_finds_old_conversations_step_by_step(visitor, monkeypatch):
    monkeypatch.setattr(search, "_SEARCHED_PER_STEP", 7)
    monkeypatch.setattr(search, "_SESSIONS_PER_STEP", 7)
    monkeypatch.setattr("parlant_core.console.listing._SEARCH_SECONDS", 0)
    await add_customers(visitor.server, 30, labelled={0, 13, 29})
    assert (await visitor.open("/console/", label="vip")).link("Look further")
    assert sorted(await visitor.names(label="vip")) == ["Customer 0", "Customer 13", "Customer 29"]
    assert len(await visitor.names(q='"customer 1"')) == 11


async def test_search_reads_names_addresses_subjects_and_messages_in_either_case(visitor):
    await visitor.conversation("ПОСЫЛКА не пришла", author="émile", title="100% wool")
    await visitor.conversation('My "blue" scarf\nis torn', author="bob", thread="t2", title="Scarf")
    for words, expected in {
        "ÉMILE": ["Émile"],
        "посылка": ["Émile"],
        "mail:bob": ["Bob"],
        "0%": ["Émile"],
        "%": ["Émile"],
        "_": [],
        "torn BLUE bob": ["Bob"],
        "torn wool": [],
        '"torn is"': [],
        "participant": [],
        "абвгдежзийклмнопрстуфхцчшщъыьэюя " * 6: [],
    }.items():
        page = await visitor.open("/console/", q=words.strip())
        assert (page.status, page.texts(".row-name")) == (200, expected), words


async def test_the_channel_filter_tells_channels_from_the_api(visitor):
    await visitor.conversation(author="ann")
    await visitor.server.create_session("support")
    assert await visitor.names(channel="mail") == ["Ann"]
    assert await visitor.names(channel="-") == ["Guest"]
    assert await visitor.names(channel="slack") == []


async def test_needs_a_person_lists_and_counts_handoffs_and_failed_replies(start):
    async with start("Fine.", call("hand_off", reason="a legal threat"), "One moment.") as visitor:
        await visitor.sees(await visitor.conversation(author="ann"), "Sent")
        here = await visitor.conversation(author="bob", thread="t2")
        await visitor.sees(here, "Handed to a person: a legal threat")
        await visitor.sees(here, "Sent")
        visitor.channel.failures.append(p.Rejected("no such mailbox"))
        await visitor.sees(await visitor.conversation(author="cy", thread="t3"), "Failed")
        page = await visitor.open("/console/", show="needs")
        assert page.texts(".row-name") == ["Cy", "Bob"]
        assert page.texts(".row .tag:first-child") == ["Undelivered", "Waiting for a person"]
        assert page.texts(".menu .count") == ["2", "1"]
        assert await visitor.names(show="needs", channel="mail", q="bob") == ["Bob"]
        assert await visitor.names(show="needs", channel="-") == []


async def test_the_script_is_sent_the_list_only_when_it_has_changed(visitor):
    page = await visitor.open("/console/")
    headers = SCRIPT | {"X-Seen": page.tree.css_first("#rows").attrs["data-version"]}
    assert (await visitor.http.get("/console/", headers=headers)).status_code == 204
    await visitor.conversation(author="ann")
    assert "Ann" in (await visitor.http.get("/console/", headers=headers)).text


async def test_a_row_does_not_repeat_the_subject_in_its_preview(visitor):
    await visitor.conversation("Subject: 5% off\n\nIs it on?", title="5% off", needs_person="cap")
    assert (await visitor.open("/console/")).text(".row-preview") == "Is it on?"
