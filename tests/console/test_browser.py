"""In Chromium, which also enforces the Content-Security-Policy: any complaint fails the test."""

import asyncio
import re
import shutil

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

import parlant_core as p
from parlant_core.testing import eventually
from tests.console.visitor import KEY, visiting
from tests.email.desk import channel_for
from tests.email.hosts import FaultyHost
from tests.email.mails import mail, text_of
from tests.support.channels import Editing

pytestmark = [pytest.mark.chromium, pytest.mark.asyncio(loop_scope="module")]

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
LINE_BOXES = """element => {
  const range = new Range();
  range.selectNodeContents(element);
  return [...range.getClientRects()].filter((box) => box.width).map((box) => box.toJSON());
}"""
expect.set_options(timeout=15_000)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser):
    page, complaints = await browser.new_page(), []
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and complaints.append(line.text))
    yield page
    await page.close()
    assert not complaints


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def test_signing_in_then_chatting_in_the_playground_as_the_reply_streams(page, tmp_path):
    reply, seen = "Hello, and welcome.", asyncio.Event()

    async def pause_after_the_first_word(context, text, error):
        if " " in text:
            await seen.wait()

    async with visiting(tmp_path, reply, key=KEY, output_mode=p.OutputMode.STREAM) as visitor:
        hooks = visitor.server.container[p.CompassHooks]
        hooks.on_message_updated.append(pause_after_the_first_word)
        await page.goto(f"{visitor.server.url}/console/playground")
        for key in ("wrong", KEY):
            await page.get_by_label("Admin key").fill(key)
            await button(page, "Sign in").click()
        await button(page, "Start chat").click()
        await page.wait_for_url("**/conversations/**")
        assert await page.evaluate("document.cookie") == ""
        await page.get_by_label("Message", exact=True).fill("Hello")
        await page.keyboard.press("Enter")
        bubble = page.locator(".agent .bubble")
        await expect(bubble).to_have_text("Hello,")
        seen.set()
        await expect(bubble).to_have_text(reply)
        await expect(page.locator("textarea")).to_have_value("")
        await page.get_by_role("link", name="Why did it say that?").click()
        await expect(page.locator(".timeline")).to_contain_text("The agent wrote")
        await button(page, "Sign out").click()
        await expect(page.get_by_label("Admin key")).to_be_visible()


async def test_a_takeover_by_keyboard_ends_in_a_delivered_email_and_markup_stays_text(
    page, tmp_path
):
    async with (
        FaultyHost() as host,
        visiting(tmp_path, MARKUP, channel=channel_for(host)) as visitor,
    ):
        await page.goto(visitor.server.url)
        question = mail(MARKUP, subject=MARKUP, sender=f'"{MARKUP}" <dana@example.com>')
        await host.deliver(question)
        await expect(page.locator(".row-preview")).to_have_text(f"Agent: {MARKUP}")
        for key in ("j", "Enter"):
            await page.keyboard.press(key)
        await expect(page.locator(".agent .state")).to_have_text("Sent")
        for place in (".row-name", ".row-title", "h1", ".customer .bubble", ".agent .bubble"):
            await expect(page.locator(place)).to_contain_text(MARKUP)
        await expect(page.locator("img[src=x]")).to_have_count(0)

        await button(page, "Take over").click()
        await expect(button(page, "Give back")).to_be_focused()
        await page.get_by_label("From").fill("Alex")
        for key in ("Escape", "r"):
            await page.keyboard.press(key)
        await page.keyboard.type("It ships today.")
        await page.keyboard.press("Control+Enter")
        await expect(page.locator(".team .state")).to_have_text("Sent")
        await expect(page).to_have_title(re.compile(r"^\(1\) "))
        delivered = host.replies[-1]
        assert text_of(delivered).startswith("It ships today.")
        assert delivered["In-Reply-To"] == question["Message-ID"]
        assert host.submitted[-1].rcpt_tos == ["dana@example.com"]


async def test_a_draft_is_edited_approved_and_after_a_failure_retried(page, tmp_path):
    async with visiting(tmp_path, draft_mode=True) as visitor:
        visitor.channel.failures.append(p.Rejected("mailbox full"))
        await page.goto(visitor.server.url + await visitor.conversation())
        await page.get_by_label("Draft").fill("It ships on Monday.")
        await button(page, "Approve and send").click()
        await expect(page.locator(".trouble")).to_contain_text("mailbox full")
        await expect(page.get_by_label("Reply")).to_have_value("")
        await button(page, "Retry").click()
        await expect(page.locator(".agent .state")).to_have_text("Sent")
        assert visitor.channel.texts() == ["It ships on Monday."]


async def test_typing_survives_a_superseded_draft_and_a_reload_on_a_phone(page, tmp_path):
    await page.set_viewport_size({"width": 360, "height": 720})
    async with visiting(tmp_path, "Old.", "New.", channel=Editing(), draft_mode=True) as visitor:
        await page.goto(visitor.server.url + await visitor.conversation("x" * 300, title="y" * 300))
        await page.get_by_label("Draft").fill("My careful edit.")
        await visitor.channel.receive("One more thing")
        await expect(page.get_by_label("Draft")).to_have_value("New.")
        await expect(page.get_by_label("Reply")).to_have_value("My careful edit.")
        await page.reload()
        await expect(page.get_by_label("Reply")).to_have_value("My careful edit.")
        assert await page.evaluate("[document.body, log].every(e => e.scrollWidth <= 360)")
        await button(page, "Take over and send").click()
        await eventually(lambda: visitor.channel.shown() == ["My careful edit."])


async def test_an_edit_outlasts_an_expired_login_and_a_draft_superseded_meanwhile(page, tmp_path):
    async with visiting(tmp_path, "Old.", "New.", key=KEY, draft_mode=True) as visitor:

        async def sign_in():
            await page.get_by_label("Admin key").fill(KEY)
            await button(page, "Sign in").click()

        await page.goto(visitor.server.url + await visitor.conversation())
        await sign_in()
        await page.get_by_label("Draft").fill("My careful edit.")
        # Or the page might notice by itself before the click.
        await page.route("**/*", lambda r: r.continue_() if is_the_users(r.request) else r.abort())
        await page.context.clear_cookies()
        await button(page, "Approve and send").click()
        await expect(page.get_by_label("Admin key")).to_be_visible()
        await page.unroute("**/*")
        await visitor.channel.receive("One more thing")
        await sign_in()
        await expect(page.locator("#toasts")).to_contain_text("was not carried out")
        await expect(page.get_by_label("Draft")).to_have_value("New.")
        await expect(page.get_by_label("Reply")).to_have_value("My careful edit.")
        assert not visitor.channel.attempts


def is_the_users(request):
    return "x-seen" not in request.headers


async def test_a_double_click_or_a_held_key_does_not_press_the_next_button(page, tmp_path):
    async with visiting(tmp_path) as visitor:
        await page.goto(visitor.server.url + await visitor.conversation())
        await page.evaluate("sent = 0; addEventListener('submit', () => sent++)")
        await button(page, "Take over").click()
        await button(page, "Give back").hover()
        await page.mouse.down(click_count=2)
        await page.mouse.up(click_count=2)
        assert await page.evaluate("sent") == 1
        await page.keyboard.down("Enter")
        await expect(button(page, "Take over")).to_be_focused()
        await page.keyboard.down("Enter")
        assert await page.evaluate("sent") == 2


async def test_a_long_name_hides_no_warning_and_each_line_keeps_its_direction(page, tmp_path):
    await page.set_viewport_size({"width": 360, "height": 720})
    async with visiting(tmp_path) as visitor:
        text = "Subject: Order 5567 of last week\nأين طلبي؟"
        here = await visitor.conversation(text, author="long name " * 30, verified=False)
        await page.goto(visitor.server.url + here)
        await expect(page.get_by_text("Unverified sender")).to_be_in_viewport(ratio=0.9)
        first, second = await page.locator(".customer .bubble").evaluate(LINE_BOXES)
        assert second["left"] > first["left"] and abs(second["right"] - first["right"]) < 2


async def test_a_search_goes_on_by_itself_until_it_has_read_everything(page, tmp_path, monkeypatch):
    monkeypatch.setattr("mapping_store.browsing.search._SEARCHED_PER_STEP", 2)
    monkeypatch.setattr("parlant_core.console.listing._SEARCH_SECONDS", 0)
    async with visiting(tmp_path) as visitor:
        for number in range(12):
            await visitor.server.create_session("support", title=f"Case {number % 6}x")
        await page.goto(visitor.server.url)
        await page.keyboard.press("/")
        await page.keyboard.type("0x\n")
        await expect(page.locator(".row-title")).to_have_text(["Case 0x", "Case 0x"])
        await expect(page.locator(".searching")).to_have_count(0)


async def test_a_page_says_when_the_server_is_out_of_reach_and_then_catches_up(page, tmp_path):
    async with visiting(tmp_path) as visitor:
        await page.goto(visitor.server.url)
        await page.context.set_offline(True)
        await expect(page.locator("#offline")).to_be_visible()
        await visitor.conversation(author="ann")
        await page.context.set_offline(False)
        await expect(page.locator(".row-name")).to_have_text("Ann")
        await expect(page.locator("#offline")).to_be_hidden()
