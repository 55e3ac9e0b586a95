"""The verdict, from what customers can see and what the tool really did."""

from collections import Counter, defaultdict
from itertools import pairwise

from tests.crashes.wording import read_replies


def judge_thread(asked, texts):
    """Yields (fault, evidence) for one conversation's questions and the bot's messages there."""
    replies = read_replies(texts)
    yield from (("stale or torn replies", r.mark) for r in replies if not r.is_whole)
    whole = [reply for reply in replies if reply.is_whole]
    yield from (("sent twice", mark) for mark in _repeated(reply.mark for reply in whole))
    distinct = {reply.mark: reply for reply in whole}.values()
    answered = [question for reply in distinct for question in reply.questions]
    yield from (("answered twice", question) for question in _repeated(answered))
    yield from (("lost", question) for question in asked if question not in answered)
    yield from (("in the wrong thread", each) for each in answered if each not in asked)
    for earlier, later in pairwise(each for each in dict.fromkeys(answered) if each in asked):
        if asked.index(earlier) > asked.index(later):
            yield "out of order", later


def judge_tools(journal):
    paid = journal.read("paid")
    yield from (("tool repeated", order) for order in _repeated(paid))
    yield from (("tool result invented", order) for order in {*journal.read("refunded")} - {*paid})


def judge_reviews(posts, journal):
    """`posts` has (time, text) for all that the channel in draft mode has sent."""
    allowed_at = dict(reversed(journal.read("approving")))
    sent_at = {reply.mark: time for time, text in posts for reply in read_replies([text])[:1]}
    for time, text in posts:
        if text.startswith("Reply ") and time < allowed_at.get(mark := text.split()[1], time + 1):
            yield "sent unapproved", mark
    yield from (("approved but unsent", m) for m in journal.read("approved") if m not in sent_at)


def judge_store(journal):
    """Anything parked, failed, unsent, skipped or handed off when the run ended."""
    for state, count in journal.read("store")[-1].items():
        if state not in ("sent", "withdrawn"):
            yield from [(state, "in the store")] * count


def by_fault(findings):
    faults = defaultdict(list)
    for fault, evidence in findings:
        faults[fault].append(evidence)
    return dict(faults)


def _repeated(items):
    return [item for item, count in Counter(items).items() for _ in range(count - 1)]
