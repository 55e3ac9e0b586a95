"""A mail's new text, its quoted history and its files."""

from collections.abc import Iterable
from dataclasses import dataclass
from email.message import Message

from parlant_adapters.email.reading.context import Context
from parlant_adapters.email.reading.html import HtmlBudget
from parlant_adapters.email.reading.parts import MailFile, contents_of
from parlant_adapters.email.reading.plain_twin import says_the_same
from parlant_adapters.email.reading.reply import split_reply

# Any further text parts are passed on whole.
_MAX_SPLIT_PARTS = 10


@dataclass(frozen=True)
class Body:
    new_text: str
    # The history that was left out of `new_text`.
    quoted: str
    files: tuple[MailFile, ...]


def read_body(message: Message) -> Body:
    """Split a mail from `parse`. Raises `UnreadableMail` for a body past the limits."""
    contents = contents_of(message, HtmlBudget())
    context = Context.of(message)
    replies = [
        _split(text, contents.plain_twins.get(text), context)
        for text in contents.texts[:_MAX_SPLIT_PARTS]
    ]
    written = [new for new, _ in replies] + contents.texts[_MAX_SPLIT_PARTS:]
    new_text = _tidy(written + contents.attached_mails)
    if not new_text:
        return Body(_tidy(contents.texts), "", tuple(contents.files))
    return Body(new_text, _tidy(history for _, history in replies), tuple(contents.files))


def _split(text: str, plain_twin: str | None, context: Context) -> tuple[str, str]:
    new, history = split_reply(text, context)
    if plain_twin and says_the_same(plain := split_reply(plain_twin, context)[0], new):
        return plain, history
    return new, history


def _tidy(texts: Iterable[str]) -> str:
    """Join as paragraphs, without trailing spaces or runs of empty lines."""
    lines: list[str] = []
    for line in "\n\n".join(texts).split("\n"):
        if (line := line.rstrip()) or (lines and lines[-1]):
            lines.append(line)
    return "\n".join(lines).strip()
