import asyncio

import pytest

from parlant_core.testing import eventually
from tests.api.rest import rest


def paths(answer):
    return [f"/sessions/{head['id']}" for head in answer["sessions"]]


async def test_the_change_feed_wakes_on_events_modes_and_deletions(api):
    session, _ = await api.session(mode="manual"), await api.session()
    cursor = (await api.read("/changes"))["cursor"]
    quiet = await api.read("/changes", cursor=cursor, wait_for_data=0.01)
    assert (quiet["sessions"], quiet["cursor"]) == ([], cursor)

    async def after(change):
        nonlocal cursor
        poll = asyncio.create_task(api.read("/changes", cursor=cursor, wait_for_data=3600))
        await api.read(session)
        await change
        cursor = (await poll)["cursor"]
        return poll.result()

    [head] = (await after(api.patch(session, json={"mode": "auto"})))["sessions"]
    assert (head["mode"], head["next_offset"]) == ("auto", 0)
    custom = api.created(f"{session}/events", kind="custom", source="system", data=1)
    [head] = (await after(custom))["sessions"]
    assert head["next_offset"] == 1
    assert (await after(api.delete(session)))["deleted"] == [head["id"]]


async def test_changes_made_during_the_listing_come_after_it_in_pages(api):
    sessions = sorted([await api.session(mode="manual") for _ in range(3)])
    first = await api.read("/changes", limit=2)
    for session in sessions:
        await api.say(session)
    pages = [first]
    for _ in range(3):
        pages.append(await api.read("/changes", limit=2, cursor=pages[-1]["cursor"]))
    assert [*map(paths, pages)][:2] == [sessions[:2], sessions[2:]]
    assert sorted(paths(pages[2]) + paths(pages[3])) == sessions
    assert [page["listing_begins"] for page in pages] == [True, False, False, False]
    assert [page["listing_continues"] for page in pages] == [True, False, False, False]
    assert (await api.get("/changes", params={"cursor": "junk"})).status_code == 422


async def test_a_cursor_from_before_a_restart_lists_everything_again(tmp_path):
    async with rest(tmp_path) as api:
        session = await api.session()
        cursor = (await api.read("/changes"))["cursor"]
    async with rest(tmp_path) as api:
        answer = await api.read("/changes", cursor=cursor)
        assert answer["listing_begins"] and paths(answer) == [session]


async def test_a_reader_that_fell_too_far_behind_starts_over(api, monkeypatch):
    monkeypatch.setattr("parlant_core.api.change_journal._CAPACITY", 1)
    sessions = [await api.session(mode="manual") for _ in range(2)]
    cursor = (await api.read("/changes"))["cursor"]
    for session in sessions:
        await api.say(session)
    assert paths(await api.read("/changes", cursor=cursor)) == sorted(sessions)


@pytest.mark.postgres
async def test_a_reader_may_be_passed_between_processes_and_outlives_lost_signals():
    from tests.support.postgres import admin, fresh_database

    with fresh_database() as url:
        async with rest(url) as one, rest(url) as two:
            sessions = sorted([await one.session(mode="manual") for _ in range(3)])
            cursor = ""

            async def ask(api, wait=0):
                nonlocal cursor
                answer = await api.read("/changes", cursor=cursor, limit=2, wait_for_data=wait)
                cursor = answer["cursor"]
                return answer

            assert paths(await ask(one)) + paths(await ask(two)) == sessions
            assert paths(await ask(two)) + paths(await ask(one)) == sessions
            await one.say(sessions[0])
            assert paths(await ask(two, 10)) == paths(await ask(one, 10)) == sessions[:1]
            assert paths(await ask(two)) == paths(await ask(one)) == []

            with admin() as connection:
                connection.execute(
                    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s",
                    [url.rpartition("/")[2]],
                )

            async def starts_over():
                answer = await two.get("/changes", params={"cursor": cursor, "wait_for_data": 1})
                return answer.json().get("listing_begins")

            await eventually(starts_over, timeout=30)
