"""The harness notices each kind of fault."""

import pytest

from tests.crashes import customers, wording
from tests.crashes.harness import run
from tests.crashes.judge import by_fault, judge_thread
from tests.crashes.plan import Plan

ONE, TWO, LONG = "c1q0plain", "c1q1plain", "c1q2long"


def reply(mark, *questions):
    return "\n\n".join(wording.paragraphs(mark, questions))


async def test_it_fails_for_each_safeguard_that_is_removed(tmp_path, monkeypatch):
    # No split replies: one part sent twice would read as a torn reply.
    monkeypatch.delitem(customers._KINDS, "long")
    symptoms = {
        "find-sent": "sent twice",
        "deduplication": "answered twice",
        "tool-record": "tool repeated",
        "review": "sent unapproved",
    }
    plan = Plan(
        messages=30,
        per_second=15,
        channels=("slack", "reviewed"),
        kills=("slack: stored", "tool: took effect", "slack: sent"),
        calm_seconds=0.1,
        streaming_share=0,
        without=(*symptoms,),
    )
    result = await run(plan, tmp_path)
    assert result.faults.keys() >= {*symptoms.values()}


def test_merged_and_split_replies_are_no_fault():
    texts = [reply("a", ONE, TWO), *wording.paragraphs("b", [LONG])]
    assert by_fault(judge_thread([ONE, TWO, LONG], texts)) == {}


@pytest.mark.parametrize(
    ("texts", "fault"),
    [
        ([reply("a", ONE)], "lost"),
        ([reply("a", TWO), reply("b", ONE)], "out of order"),
        ([reply("a", TWO, ONE)], "out of order"),
        ([reply("a", ONE, TWO)] * 2, "sent twice"),
        ([reply("a", ONE), reply("b", ONE, TWO)], "answered twice"),
        ([reply("a", ONE, TWO, "c2q0plain")], "in the wrong thread"),
        ([f"Reply a answers {ONE}.", reply("b", ONE, TWO)], "stale or torn replies"),
        (["Something went wrong.", reply("b", ONE, TWO)], "stale or torn replies"),
    ],
)
def test_the_judge_names_what_a_customer_would_notice(texts, fault):
    assert [*by_fault(judge_thread([ONE, TWO], texts))] == [fault]
