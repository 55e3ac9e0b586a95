"""What a single line of a mail looks like."""

import re

from parlant_adapters.email.reading.vocabulary import signing

RULE = re.compile(r"\s*+(?:[-_=*~—–─━#+] ?){2,}+\s*+$|\s*+[—–]\s*+$")
LINK = re.compile(r"<?(?:https?://|www\.|mailto:|tel:)[^\s>]*+>?")

_CLOSING = re.compile(
    rf"[\s*_]*+{signing.SIGN_OFFS}(?:\s?[/|] ?{signing.SIGN_OFFS})?[\s,.!*_。，、]*+"
)
_WORD = re.compile(r"[^\W\d_][\w'’]*")
_POSTSCRIPT = re.compile(rf"\W{{0,3}}{signing.POSTSCRIPTS}(?:\b|[:：])")
_REFERENCE = re.compile(
    rf"\b{signing.REFERENCES}\b[^\d,|]{{0,16}}\d[\w-]{{2}}|(?:^|: ?)#\s?[a-z-]{{0,9}}\d{{3}}"
    rf"|^[a-z]{{1,4}}-?\d{{4,}}$|^{signing.DELIVERY_LABELS}"
)
_REQUEST = re.compile(signing.REQUESTS_UNSPACED)
_CONTACT = re.compile(
    r"https?://|www\.|\w@\w|(?:^|\s)@\w|\w\.(?:com|org|net|io)\b|\+\d[\d ().-]{7}"
    r"|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}"
    r"|(?<![\w./-])(?<!\d )(?!\d\d[./-]\d\d[./-]\d{2,4}\b(?![./-]))"
    r"(?:0\d{1,4}|\(\d{2,5}\))[ ./-]\d[\d .-]{5}"
    r"|\b(?:skype|twitter|linkedin) ?:|^[aw] ?[:|] \w"
    r"|\b(?:t[eé]l\w*|tlf|puh|phone|fax|mob\w*|cell|office|[tmpf]|тел\w*)\W{1,4}\d\d"
)
_ROLE = re.compile(rf"\b{signing.ROLES}\b|{signing.ROLES_UNSPACED}")
_CARD_PHRASE = re.compile(signing.CARD_PHRASES)
_GREETING = re.compile(rf"\s*+{signing.GREETINGS}(?: [\w.'’-]++){{0,4}},\s*+")
_BY_PROXY = re.compile(r"^(?:i\. ?[AV]\.|ppa\.|p\.p\.) ")
_NAME_PARTICLES = {"de", "van", "von", "der", "den", "da", "di", "del", "la", "le", "bin", "al"}
_MAX_CHARS = 3_000


def words_of(line: str) -> list[str]:
    return _WORD.findall(LINK.sub(" ", line[:_MAX_CHARS]))


def is_afterthought(line: str) -> bool:
    """Whether the line is a postscript, a question or a reference such as an order number."""
    lowered = _lowered(line)
    return _asks_or_adds(line, lowered) or bool(_REFERENCE.search(lowered))


def is_personal(line: str, *, formal: bool = False) -> bool:
    """Whether the line is surely part of the message: a postscript, question, request or number.

    Legal notices say "please" and cite numbers too, so `formal` counts only the first person.
    """
    lowered = _lowered(line)
    if _asks_or_adds(line, lowered):
        return True
    written = _WORD.findall(lowered)
    if formal:
        return not signing.FIRST_PERSON.isdisjoint(written)
    if _REFERENCE.search(lowered) or _REQUEST.search(lowered):
        return True
    return not signing.PERSONAL_WORDS.isdisjoint(written) and not is_name(line)


def _lowered(line: str) -> str:
    return LINK.sub(" ", line[:_MAX_CHARS]).strip().lower()


def _asks_or_adds(line: str, lowered: str) -> bool:
    is_question = any(map(lowered.count, "?？؟"))
    return is_question or len(line) > _MAX_CHARS or bool(_POSTSCRIPT.match(lowered))


def is_sentence(line: str) -> bool:
    text = LINK.sub("", line[:_MAX_CHARS]).strip()
    if text.endswith(("。", "！", "।")):
        return True
    written = [word for word in text.split() if word.strip(".,!;:'’").isalpha()]
    # Scripts without capitals count as lower case.
    lower = sum(not word[0].isupper() for word in written)
    if text.endswith((".", "!")):
        return lower >= 2 or (lower == 1 and len(written) <= 3)
    return (lower >= 4 and 2 * lower > len(written)) or lower == len(text.split()) == 3


def is_closing(line: str) -> bool:
    return len(line) < 80 and bool(_CLOSING.fullmatch(line.lower()))


def is_greeting(line: str) -> bool:
    """Whether the line is a salutation that ends in a comma, so that a message is due."""
    return len(line) < 80 and bool(_GREETING.fullmatch(line.lower()))


def is_name(line: str) -> bool:
    parts = _BY_PROXY.sub("", line[:100].replace("*", "").strip(" \t\xa0-–—~_/,")).split()
    return 1 <= len(parts) <= 4 and all(
        (not part[0].islower() or part in _NAME_PARTICLES or len(parts) == 1)
        and re.sub(r"[-.,'’()]", "", part).isalpha()
        for part in parts
    )


def has_contact(line: str) -> bool:
    return bool(_CONTACT.search(line[:_MAX_CHARS].lower()))


def has_role(line: str) -> bool:
    """Whether the line names a job or a company."""
    return bool(_ROLE.search(line[:_MAX_CHARS].lower()))


def has_card_phrase(line: str) -> bool:
    return bool(_CARD_PHRASE.search(line[:_MAX_CHARS].lower()))
