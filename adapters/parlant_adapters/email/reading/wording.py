"""What the subject and the first lines say about whether a machine wrote it."""

import re
from email.message import Message
from itertools import dropwhile, takewhile

from parlant_adapters.email.reading.attribution import ADDRESS
from parlant_adapters.email.reading.characters import decode
from parlant_adapters.email.reading.headers import lowered
from parlant_adapters.email.reading.html import HtmlBudget, render
from parlant_adapters.email.reading.lines import LINK, is_closing, is_greeting, is_name
from parlant_adapters.email.reading.mime import UnreadableMail
from parlant_adapters.email.reading.parts import content_of, media_type_of, own_parts
from parlant_adapters.email.reading.vocabulary import machines, signing

_AUTO_REPLY_SUBJECT = re.compile(
    rf"[\[(*【 ]*{machines.AUTO_REPLY_SUBJECTS}\s*(?:$|[:：\])*】(]|(?:[-–] )?re:)"
    rf"|.*[\[(]{machines.AUTO_REPLY_SUBJECTS}[\])]$"
    r"|(?!re:|fwd?:).{1,60} (?:is out of the office|ist außer haus)\.?(?: \(.*)?$"
)
# A person may begin a new subject so, but not the subject of a reply.
_AUTO_REPLY_IN_THREAD = re.compile(rf"{machines.AUTO_REPLY_SUBJECTS}\b")
_BOUNCE_SUBJECT = re.compile(
    rf"[\[(* ]*(?:{machines.BOUNCE_SUBJECTS}|{machines.RECEIPT_SUBJECTS}\s?[:：])"
)
_WISH = re.compile(machines.WISHES)
_COURTESY = re.compile(rf"{machines.COURTESIES}\W*")
_BOUNCE = re.compile(rf"\W*{machines.BOUNCE_OPENINGS}")
_MACHINE = re.compile(rf"\W*{machines.MACHINE_OPENINGS}")
_ABSENCE = re.compile(machines.ABSENCES)
_ARRANGEMENT = re.compile(machines.ABSENCE_ARRANGEMENTS)
_RETURN_DATE = re.compile(machines.RETURN_DATES)
_BUSINESS = re.compile(machines.BUSINESS)
_GREETING = re.compile(rf"^\W*{signing.GREETINGS}\b[^,.!:\n]{{0,30}}[,.!:\n]", re.IGNORECASE)
# A full stop after a day's number or a title ends no sentence.
_SENTENCE_END = re.compile(r"(?<!\d\.)(?<!\b[A-Z][a-z]\.)(?<=[.!?])\s+|(?<=[。！])|\n\s*\n")
_QUESTION = re.compile(r"\w ?[?？](?:\s|$)")
_SERVER_REPLY = re.compile(r"\b[45]\d\d[ -]|\b[45]\.\d\.\d")
_ABOUT_OUR_MAIL = re.compile(r"\byour (?:message|e-?mail|mail) (?:was|has|could|did)", re.I)
_MAX_CHARS = 1_000
_MAX_HTML_BYTES = 20_000


def opening_of(message: Message) -> str:
    """The start of the first text part."""
    for part in own_parts(message):
        media_type = media_type_of(part)
        if media_type in ("text/plain", "text/html") and not part.get_filename():
            text = decode(content_of(part)[:_MAX_HTML_BYTES], part.get_content_charset())
            try:
                text = render(text, HtmlBudget()).text if media_type == "text/html" else text
            except UnreadableMail:
                return ""
            return text.strip()[:_MAX_CHARS]
    return ""


def seems_typed(opening: str) -> bool:
    """A bounce names an address or a server's reply, and seldom asks anything or signs off."""
    text = LINK.sub(" ", opening)
    if ADDRESS.search(text) or _SERVER_REPLY.search(text):
        return False
    is_signed = any(map(is_closing, text.splitlines())) and not _ABOUT_OUR_MAIL.search(text)
    return is_signed or bool(_QUESTION.search(text))


def machine_wording(message: Message, opening: str) -> str | None:
    sentences = _sentences(opening)
    if any(map(_WISH.search, sentences)):
        return None
    subject = lowered(message, "Subject")
    if _AUTO_REPLY_SUBJECT.match(subject) or (
        message["In-Reply-To"] and _AUTO_REPLY_IN_THREAD.match(subject)
    ):
        return "automatic reply (by its subject)"
    if _BOUNCE_SUBJECT.match(subject) and not seems_typed(opening):
        return "bounce or receipt (by its subject)"
    first = next(dropwhile(_is_preamble, sentences), "")
    if not first.endswith("?") and (
        _MACHINE.match(first) or (_BOUNCE.match(first) and not seems_typed(opening))
    ):
        return "automatic message (by its first words)"
    if _is_absence_notice(sentences) and not _QUESTION.search(opening):
        return "out-of-office notice (by its wording)"
    return None


def _sentences(opening: str) -> list[str]:
    """The sentences between the greeting and the sign-off, in lower case."""
    first, *rest = _GREETING.sub("", opening, count=1).strip().splitlines() or [""]
    lines = takewhile(lambda line: line.strip() != "--" and not is_closing(line), rest)
    text = "\n".join(lines if is_greeting(first) else [first, *lines])
    pieces = [" ".join(piece.split()) for piece in _SENTENCE_END.split(text) if piece.strip()]
    if pieces and is_name(pieces[-1]) and not pieces[-1].endswith((".", "!")):
        pieces.pop()
    return [piece.lower() for piece in pieces]


def _is_preamble(sentence: str) -> bool:
    is_salutation = sentence.endswith(",") and len(sentence.split()) <= 4
    return is_salutation or bool(_COURTESY.fullmatch(sentence))


def _is_absence_notice(sentences: list[str]) -> bool:
    """Customers mention being away too, so a notice must say nothing else at all."""
    text = " ".join(sentences)
    return (
        bool(_ABSENCE.search(text) and _ARRANGEMENT.search(text))
        and not _BUSINESS.search(text)
        and all(
            _ABSENCE.search(sentence)
            or _ARRANGEMENT.search(sentence)
            or _COURTESY.fullmatch(sentence)
            or _RETURN_DATE.fullmatch(sentence)
            or is_closing(sentence)
            for sentence in sentences
        )
    )
