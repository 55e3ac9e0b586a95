"""Questions and replies in words that show what answers what, and whether a reply is whole."""

import re
from dataclasses import dataclass

QUESTION = re.compile(r"\bc\d+q\d+(?:plain|long|refund)\b")
_FILLER = "We looked into this with care and will gladly tell you more whenever you like. " * 11
_LONG_PARAGRAPHS = 5  # Two Slack messages, three on Discord.


def question(conversation, number, kind):
    return f"c{conversation}q{number}{kind}"


def paragraphs(mark, questions):
    """`mark` differs each time the model writes, as a real model's words do."""
    count = _LONG_PARAGRAPHS if any(each.endswith("long") for each in questions) else 0
    body = [f"Point {number} of {mark}. {_FILLER.strip()}" for number in range(count)]
    return [f"Reply {mark} answers {' '.join(questions)}.", *body, f"That is all of {mark}."]


@dataclass(frozen=True)
class SeenReply:
    mark: str
    questions: list[str]
    is_whole: bool


def read_replies(texts):
    """The replies in a thread's messages, however they were split."""
    replies = []
    for text in filter(None, re.split(r"(?=\bReply )", " ".join(texts).strip())):
        words, questions = text.split(), QUESTION.findall(text)
        mark = words[1] if len(words) > 1 else ""
        is_whole = words == " ".join(paragraphs(mark, questions)).split()
        replies.append(SeenReply(mark, questions, is_whole))
    return replies
