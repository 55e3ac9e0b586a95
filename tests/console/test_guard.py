import re
import time
from types import SimpleNamespace

import parlant_core as p
from parlant_core.console import credentials
from tests.console.visitor import KEY, SCRIPT

PAGES = [
    "/console/",
    "/console/menu",
    "/console/playground",
    "/console/channels",
    "/console/deliveries",
    "/console/skipped",
]
CHANGES = [
    "/console/playground",
    "/console/logout",
    "/console/skipped/1/answer",
    "/console/deliveries/k/retry",
    "/console/deliveries/k/dismiss",
    *(
        f"/console/conversations/s/{action}"
        for action in ("take-over", "give-back", "reply", "say")
    ),
    *(f"/console/conversations/s/drafts/k/{verdict}" for verdict in ("approve", "discard")),
    *(f"/console/conversations/s/calls/c/{verdict}" for verdict in ("approve", "decline")),
]


async def test_without_a_key_only_this_machine_gets_in(visitor):
    assert (await visitor.open("/")).text(".filters h2") == "Inbox"
    for headers in (
        {"Host": "rebound.example"},
        {"Origin": "http://other.example"},
        {"X-Forwarded-For": "192.0.2.1"},
    ):
        for page in PAGES:
            assert (await visitor.http.get(page, headers=headers)).status_code == 403


async def test_with_a_key_nothing_shows_or_changes_before_signing_in(start):
    async with start(key=KEY) as visitor:
        here = await visitor.conversation()
        for address in (*PAGES, here, f"{here}/files/1", "/console/turns/1"):
            assert (await visitor.open(address)).response.url.path == "/console/login"
            assert (await visitor.http.get(address, headers=SCRIPT)).status_code == 401
        for address in CHANGES:
            assert (await visitor.http.post(address)).status_code == 401


async def test_signing_in_leads_back_to_the_page_and_signing_out_closes_it(start):
    async with start(key=KEY) as visitor:
        login = await visitor.open("/console/", q="é &", show="needs")
        refused = await visitor.press(login, "Sign in", key="wrong é")
        assert (refused.status, refused.text(".problem")) == (401, "That is not the admin key.")
        page = await visitor.press(refused, "Sign in", key=f" {KEY}\n")
        assert dict(page.response.url.params) == {"q": "é &", "show": "needs"}
        cookie = page.response.history[0].headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=lax" in cookie
        assert "Secure" not in cookie and KEY not in cookie
        await visitor.press(page, "Sign out")
        assert (await visitor.open("/console/")).response.url.path == "/console/login"


async def test_two_tabs_that_show_the_login_can_both_sign_in_and_both_work(start):
    async with start(key=KEY) as visitor:
        here = await visitor.conversation()
        tabs = [await visitor.open(here), await visitor.open("/console/skipped")]
        first, second = [await visitor.press(tab, "Sign in", key=KEY) for tab in tabs]
        assert second.text("h1") == "Skipped"
        assert "The agent is silent" in (await visitor.press(first, "Take over")).text(".head")
        foreign = await visitor.press(tabs[0], "Sign in", {"Sec-Fetch-Site": "cross-site"}, key=KEY)
        assert foreign.status == 403


async def test_the_cookie_is_secure_behind_https_and_the_login_leads_nowhere_else(start):
    async with start(key=KEY) as visitor:
        login = await visitor.open("/console/login")
        visitor.http.follow_redirects = False
        proxied = {"X-Forwarded-Proto": "https"}
        page = await visitor.press(login, "Sign in", proxied, key=KEY, next="//other.example/")
        assert "Secure" in page.response.headers["set-cookie"]
        assert page.response.headers["location"] == "/console/"


async def test_a_login_outlives_a_restart_but_not_its_day_a_change_or_a_new_key(start, monkeypatch):
    async def admits(visitor, cookie):
        headers = SCRIPT | {"Host": "console.example", "Cookie": cookie}
        return (await visitor.http.get("/console/", headers=headers)).status_code == 200

    async with start(key=KEY) as visitor:
        visitor.http.headers["Host"] = "console.example"
        page = await visitor.sign_in()
        cookie = page.response.history[0].headers["set-cookie"].partition(";")[0]
    async with start(key=KEY + "-changed") as visitor:
        assert not await admits(visitor, cookie)
    async with start(key=KEY) as visitor:
        assert await admits(visitor, cookie)
        assert not await admits(visitor, re.sub(r"\.\d+\.", ".9999999999.", cookie))
        tomorrow = time.time() + 24 * 3600 + 1
        monkeypatch.setattr(credentials, "time", SimpleNamespace(time=lambda: tomorrow))
        assert not await admits(visitor, cookie)


async def test_every_change_needs_the_pages_own_token_with_or_without_a_key(start):
    for key in (None, KEY):
        async with start(key=key) as visitor:
            page = await (visitor.sign_in() if key else visitor.open("/console/"))
            for address in CHANGES:
                for data in ({}, {"csrf": "0" * 64}):
                    assert (await visitor.http.post(address, data=data)).status_code == 403
            page = await visitor.open("/console/playground")
            foreign = await visitor.press(page, "Start chat", {"Sec-Fetch-Site": "same-site"})
            assert foreign.status == 403
            assert not await visitor.server.list_sessions()


async def test_pages_allow_only_their_own_files_and_those_files_exist(visitor):
    page = await visitor.open("/console/")
    policy = page.response.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and page.response.headers["cache-control"] == "no-store"
    files = [n.attrs.get("src") or n.attrs["href"] for n in page.tree.css("script, link, img")]
    assert len(files) > 5
    for address in files:
        assert address.startswith("/console/static/")
        assert "immutable" in (await visitor.http.get(address)).headers["cache-control"]


async def test_an_attachment_is_only_ever_a_download(visitor):
    file = p.File('a"é\r\n.html', b"<script>1</script>", "text/html")
    page = await visitor.open(await visitor.conversation(attachments=[file]))
    response = await visitor.http.get(page.link(".html"))
    assert response.content == file.content
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["x-content-type-options"] == "nosniff"
    assert response.headers["content-disposition"].startswith("attachment; filename*=UTF-8''a%22")


async def test_a_bad_address_or_form_gets_a_page_that_names_the_cause(visitor):
    here = await visitor.conversation()
    for address, status, cause in (
        ("/console/nothing", 404, "no such page"),
        ("/console/static/1/app.py", 404, "no file named"),
        ("/console/conversations/x%00", 404, "No session has the id"),
        ("/console/turns/x", 404, "No finished turn"),
        ("/console/?older=nan_1", 400, "older"),
        ("/console/?q=a+b+c+d+e+f+g", 400, "up to 6 words"),
        (f"{here}?before=-1", 400, "whole number"),
        (f"/console/skipped?before={'9' * 30}", 400, "whole number"),
    ):
        page = await visitor.open(address)
        assert page.status == status and cause in page.text("main"), address
    huge = await visitor.http.post(f"{here}/reply", content=b"x" * (2 * 2**20 + 1))
    assert huge.status_code == 413
