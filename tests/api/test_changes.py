import asyncio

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
    monkeypatch.setattr("parlant_core.api.journal._CAPACITY", 1)
    sessions = [await api.session(mode="manual") for _ in range(2)]
    cursor = (await api.read("/changes"))["cursor"]
    for session in sessions:
        await api.say(session)
    assert paths(await api.read("/changes", cursor=cursor)) == sorted(sessions)
