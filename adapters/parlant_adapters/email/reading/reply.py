"""Chooses what the agent reads from the sections of a body."""

import re
from itertools import takewhile

from parlant_adapters.email.reading.attribution import ADDRESS, CLOCK, MAX_LINE_CHARS
from parlant_adapters.email.reading.context import Context
from parlant_adapters.email.reading.history import Kind, Section, sections
from parlant_adapters.email.reading.lines import is_closing, is_greeting, is_name
from parlant_adapters.email.reading.signature import is_only_signature, without_signature
from parlant_adapters.email.reading.vocabulary.quoting import ANSWERS_INSIDE

_ANSWERS_INSIDE = re.compile(ANSWERS_INSIDE)
# After a question, on its line or the next: an arrow, or a name or initials in brackets.
_MARKED_ANSWER = re.compile(r"[?？]\s{0,4}(?:[-=]{1,2}>|[→⇒➔]|\[[A-Z][\w .]{1,20}\]) ?\w")
_MARKS = "> |\t\xa0"
_MAX_CONTEXT_LINES = 4
_MAX_COVER_NOTE_CHARS = 600
_MAX_ANSWERED_LINES = 100


def split_reply(text: str, context: Context) -> tuple[str, str]:
    """The new text, which may be empty, and the history."""
    found = [section for section in sections(text, context) if any(map(str.strip, section.lines))]
    own = [index for index, section in enumerate(found) if section.kind is Kind.OWN]
    has_message = len(own) > 2 or (len(own) == 2 and not _is_bare_greeting(found[own[0]]))
    # A signature stands above the history or at the very end, never between inline answers.
    for index in {*own[:1], *own[-1:]}:
        lines = found[index].lines
        is_dropped = index > own[0] and has_message and is_only_signature(lines)
        found[index] = Section(Kind.OWN, [] if is_dropped else without_signature(lines, context))
    answered = {index - 1 for index in own if index and _is_answer(found[index])}
    is_top_posted = not answered and 0 < len(own) < len(found)
    if any(map(_has_marked_answer, found)) or (
        is_top_posted and _says_answers_are_inside(found[own[0]])
    ):
        return "\n".join(line for section in found for line in section.lines), ""
    quote_count = sum(section.kind is Kind.QUOTE for section in found)
    # What is quoted above the history's first heading, the sender put there.
    history_start = next((i for i, section in enumerate(found) if section.kind is Kind.HEADING), 0)
    kept: list[str] = []
    history: list[str] = []
    for index, section in enumerate(found):
        above = found[index - 1] if index else None
        is_senders = index < history_start or section.kind in (Kind.OWN, Kind.FORWARD)
        if is_senders or _is_pasted(section, above, context):
            kept += section.lines
            continue
        history += section.lines
        kept.append("")
        if section.kind is Kind.QUOTE and index in answered:
            is_whole_mail = quote_count == 1 and above is not None and above.kind is Kind.HEADING
            kept += _answered_lines(section.lines, is_whole_mail)
    return "\n".join(kept), "\n".join(history)


def _is_answer(section: Section) -> bool:
    written = [line for line in section.lines if line.strip()]
    closing, _, name = "\n".join(written[:3]).replace(",", "\n").partition("\n")
    return bool(written) and not (is_closing(closing) and is_name(name))


def _is_bare_greeting(section: Section) -> bool:
    return is_greeting("\n".join(section.lines).strip())


def _says_answers_are_inside(section: Section) -> bool:
    """In so many words, or by a greeting or a sign-off that has no message to it."""
    note = "\n".join(section.lines)[:_MAX_COVER_NOTE_CHARS].strip()
    closing, *name = [line for line in note.split("\n") if line.strip()] or [""]
    is_only_signed = is_closing(closing) and len(name) == 1 and is_name(name[0])
    return (
        is_only_signed or _is_bare_greeting(section) or bool(_ANSWERS_INSIDE.search(note.lower()))
    )


def _has_marked_answer(section: Section) -> bool:
    """Whether the latest mail in unmarked history has answers typed into it."""
    if section.kind is not Kind.UNMARKED:
        return False
    lines = section.lines[:_MAX_ANSWERED_LINES]
    latest = takewhile(lambda line: not ADDRESS.search(line[:MAX_LINE_CHARS]), lines)
    return bool(_MARKED_ANSWER.search("\n".join(latest)))


def _is_pasted(section: Section, above: Section | None, context: Context) -> bool:
    """Whether the sender set this off as a quotation, as people do with an error message."""
    if section.kind is not Kind.QUOTE or (above and above.kind is not Kind.OWN):
        return False
    if section.lines[0].rstrip().endswith((":", "：")):
        return False
    introduction = "\n".join(above.lines).rstrip()[-MAX_LINE_CHARS:] if above else ""
    if not introduction.endswith((":", "：")):
        return not context.is_reply
    # With a sender and a time in it, the introduction is an attribution of an unknown form.
    paragraph = introduction.rpartition("\n\n")[2]
    return not (context.is_reply and ADDRESS.search(paragraph) and CLOCK.search(paragraph))


def _answered_lines(quote: list[str], is_whole_mail: bool) -> list[str]:
    """The end of the quotation's last paragraph, which is what an inline answer speaks to."""
    written = [index for index, line in enumerate(quote) if line.strip(_MARKS)]
    if not written:
        return []
    start = end = written[-1] + 1
    while start > max(0, end - _MAX_CONTEXT_LINES) and quote[start - 1].strip(_MARKS):
        start -= 1
    # Under one long quotation stands a reply to the whole mail, not to its last lines.
    if is_whole_mail and len(written) > 2 and not quote[end - 1].rstrip().endswith(("?", "？")):
        return []
    return quote[start:end]
