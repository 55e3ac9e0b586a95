"""Mail addresses and Message-IDs, in forms that are safe to put in a header or a command."""

import re
import unicodedata
from collections.abc import Iterable
from email.message import Message
from email.utils import parseaddr

from parlant_core import SetupError

_LOCAL_PART = re.compile(r'[^\s"(),:;<>@\[\\\]]{1,64}|"[ !#-;=?A-\[\]-~]{1,62}"')
_DOMAIN = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_MESSAGE_ID = re.compile(r"<([!-;=?-~]{1,250})>")
_BARE_MESSAGE_ID = re.compile(r"[!-;=?-~]{1,125}@[!-;=?-~]{1,125}")
_MAX_REFERENCES = 40


def deliverable(address: str) -> str | None:
    """The address in lower case with an ASCII domain, or None if mail cannot be sent to it."""
    # In lower case it is an ASCII k, which would be somebody else's address.
    if "\N{KELVIN SIGN}" in address:
        return None
    local, _, domain = address.lower().rpartition("@")
    domain = ascii_domain(domain)
    usable = _LOCAL_PART.fullmatch(local) and local.isprintable() and _DOMAIN.fullmatch(domain)
    return f"{local}@{domain}" if usable and "\ufffd" not in local and "=?" not in local else None


def domain_of(address: str) -> str:
    return address.rpartition("@")[2]


def ascii_domain(domain: str) -> str:
    """A lower-case domain as DNS spells it, or "" if it cannot be one.

    Python's `idna` codec would turn straße.de into strasse.de, which has another owner.
    """
    if len(domain) > 253 or not domain.isprintable() or "\ufffd" in domain:
        return ""
    return ".".join(
        label if label.isascii() else f"xn--{label.encode('punycode').decode()}"
        for label in unicodedata.normalize("NFC", domain).split(".")
    )


def configured_addresses(
    given: str | Iterable[str], setting: str, *, domains: bool = False
) -> tuple[str, ...]:
    """Addresses from a list or a comma-separated text. `domains` also admits `@example.com`."""
    found = []
    for entry in filter(str.strip, re.split("[,;]", given) if isinstance(given, str) else given):
        entry = entry.strip()
        if domains and entry.startswith("@") and (address := deliverable(f"any{entry}")):
            found.append(address.removeprefix("any"))
        elif address := deliverable(parseaddr(entry)[1] if "<" in entry else entry):
            found.append(address)
        else:
            raise SetupError(f"{setting} holds {entry!r}, which is not an email address.")
    return tuple(found)


def matches(address: str, patterns: Iterable[str]) -> bool:
    return any(pattern in (address, "@" + domain_of(address)) for pattern in patterns)


def message_id(header: Message) -> str:
    """In angle brackets, or "" if the mail has none that can be used."""
    return next(iter(_ids(header, "Message-ID")), "")


def references(header: Message) -> list[str]:
    """The ids of the earlier mails in the thread, oldest first; the middle of a long one is cut."""
    ids = [*dict.fromkeys(_ids(header, "References") + _ids(header, "In-Reply-To"))]
    return ids[:1] + ids[1:][1 - _MAX_REFERENCES :]


def _ids(header: Message, name: str) -> list[str]:
    # Some mailers fold a line in the middle of an id, and some leave out the brackets.
    value = "".join(str(header.get(name, "")).split())
    found = _MESSAGE_ID.findall(value) or ([value] if _BARE_MESSAGE_ID.fullmatch(value) else [])
    return [f"<{id}>" for id in found]
