"""Finds lines like "On 3 May 2024 at 10:15, Ann <ann@example.com> wrote:".

An attribution is known by its shape in any language: a date, a time, an address, a verb and a
colon, with next to no other words. The vocabulary only supplies the verbs.
"""

import html
import re
from collections.abc import Sequence
from typing import NamedTuple

from parlant_adapters.email.reading.vocabulary import quoting, signing

MAX_LINE_CHARS = 400

ADDRESS = re.compile(r"[\w.+=-]@[\w-]")
CLOCK = re.compile(r"(?<!\d)[0-2]?\d(?::|h|時|时)[0-5]\d|(?<![\d.])[0-2]?\d\.[0-5]\d(?![\d.])")
DATE = re.compile(r"(?<!\d)(?:(?:19|20|25)\d\d|\d\d?[/.-] ?(?:\d\d?|[^\W\d]{3})[/.-] ?\d\d)(?!\d)")

_VERB = re.compile(rf"\b{quoting.WROTE}\b|{quoting.WROTE_UNSPACED}")
_OPENER = re.compile(rf"[-_* ]*{quoting.OPENERS}\b")
# Some mailers start the attribution on the last line of the reply.
_RUN_IN = re.compile(
    rf"(?:-{{2,}} ?)?(?<![A-Z]){quoting.OPENERS} (?:[^\W\d]{{2,10}}\.?[,،]? ){{0,3}}\d"
)
_NAMES_AND_ADDRESSES = re.compile(r'<[^<>]*+>|"[^"]*+"|\([^()]*+\)|(?<!\S)[^\s@]*+@\S*+')
_DISPLAY_NAME = re.compile(r"(?<=\d) [^\d<.!?]++<")
_WORD = re.compile(r"[\w'’]+")
_ENDS_SENTENCE = re.compile(r"(?:[^\W\d]{5}\.|[!?。！？])$")
_ENDS_IN_ADDRESS = re.compile(r"@[\w.-]++\s*+[>)\]\"]++\s*+[:：]?$")
_ZONED_TIME = re.compile(r":\d\d(?:[AP]M)? (?:GMT|UTC)?[+-]\d\d:?\d\d,? \w")
_MAX_WRAPPED_LINES = 4
_MAX_PROSE_WORDS = 3


class Attribution(NamedTuple):
    start: int
    # The sender's own words on the first line, ahead of the attribution.
    lead: str


def ending_at(
    lines: Sequence[str], last: int, floor: int, *, quote_follows: bool
) -> Attribution | None:
    """The attribution whose last line is `last`, wrapped over lines no earlier than `floor`."""
    alone = text = lines[last].strip()
    if len(text) > MAX_LINE_CHARS or not (quote_follows or text.endswith((":", "：", "--", ">>>"))):
        return None
    start, anonymous = last, None
    for _ in range(_MAX_WRAPPED_LINES):
        if DATE.search(text) or _RUN_IN.match(text):
            run_in = _RUN_IN.search(text)
            if run_in and 0 < run_in.start() < len(lines[start].strip()):
                lead = text[: run_in.start()].rstrip()
                if _is_dated(text[run_in.start() :], quote_follows) and not _OPENER.fullmatch(lead):
                    return Attribution(start, lead)
            if _is_dated(text, quote_follows) and (start == last or _begins_one(lines[start])):
                if ADDRESS.search(text) or _VERB.search(text.lower()):
                    return Attribution(start, "")
                # The name may be on the line above.
                anonymous = anonymous or Attribution(start, "")
        if start < last and _prose_words(text) > _MAX_PROSE_WORDS:
            break
        start -= 1
        # Only a line that is plainly the tail of another is joined across an empty one.
        if start > floor and not lines[start].strip() and text.startswith(("<", "wrote")):
            start -= 1
        above = lines[start].strip() if start >= floor else ""
        if not above or len(above) > MAX_LINE_CHARS or _ENDS_SENTENCE.search(above[-6:]):
            break
        text = f"{above} {text}"
    return Attribution(last, "") if _is_undated(alone, quote_follows) else anonymous


def _begins_one(line: str) -> bool:
    return bool(_OPENER.match(line) or ADDRESS.search(line) or CLOCK.search(line))


def _is_dated(text: str, quote_follows: bool) -> bool:
    verb = bool(_VERB.search(text.lower()))
    address, clock = bool(ADDRESS.search(text)), bool(CLOCK.search(text))
    closed = text.endswith((":", "：", "--"))
    if text.startswith(">>>") and text.endswith(">>>"):
        return clock
    if not (verb or address or clock):
        return False
    if clock and quote_follows and (verb or _names_a_sender(text)):
        # Between the time and the address stands a display name, whatever its words.
        text = _DISPLAY_NAME.sub(" <", text)
    prose = _prose_words(text, names_reader=quote_follows and clock)
    if verb and address and clock:
        return prose <= _MAX_PROSE_WORDS and (
            closed or prose == 0 or text.endswith((">", "> wrote"))
        )
    if verb:
        return prose <= (address or quote_follows) and (address or clock or quote_follows)
    if _ENDS_IN_ADDRESS.search(text):
        return prose <= ("<" in text) and (clock or quote_follows or text[0].isdigit())
    if quote_follows and prose <= closed and _ZONED_TIME.search(text):
        return True
    # The verb, if there is one, is in a language that the vocabulary lacks.
    return closed and clock and prose <= address and (quote_follows or (address and "<" in text))


def _names_a_sender(text: str) -> bool:
    name = _DISPLAY_NAME.search(text)
    words = name[0].split()[:-1] if name else []
    return 0 < len(words) <= 4 and words[0].istitle() and len(words[0]) > 2


def _is_undated(text: str, quote_follows: bool) -> bool:
    verb, address = _VERB.search(text.lower()), ADDRESS.search(text)
    if not verb:
        return bool(quote_follows and text.endswith(">:") and address and not _prose_words(text))
    if text.startswith("--") and text.endswith("--"):
        return _prose_words(text) <= 2
    if quote_follows:
        closed = text.endswith((":", "：", "..."))
        is_bare = len(text.split()) <= 2 and not text.lower().startswith("you")
        return closed and _prose_words(text) <= (is_bare or bool(address))
    return bool(address) and "<" in text and _prose_words(text) == 0


def _prose_words(text: str, *, names_reader: bool = False) -> int:
    """How many words belong to a sentence rather than to a date, a name or the verb."""
    bare = _NAMES_AND_ADDRESSES.sub(" ", html.unescape(text))
    # Without "de", the month of "4 de maio de 2027" stands beside a number too.
    tokens = [token for token in _WORD.findall(bare) if token != "de"]
    verbs = {word for verb in _VERB.findall(bare.lower()) for word in verb.split()}
    count = 0
    for index, token in enumerate(tokens):
        lowered = token.lower()
        if lowered in verbs or lowered in quoting.CONNECTIVES or (names_reader and token == "you"):
            continue
        beside_number = any(near[0].isdigit() for near in tokens[max(0, index - 1) : index + 2])
        is_personal = lowered in signing.PERSONAL_WORDS or lowered in signing.ADDRESSING_WORDS
        if is_personal and (index == 0 or token.islower() or token == "I"):
            count += 1 if beside_number else 2
        elif token.islower() and len(token) > 3 and not beside_number:
            count += 1
    return count
