"""Mailing lists and newsletters, other than a list that only relays mail to us."""

import re
from email.message import Message

from parlant_adapters.email.reading.headers import addresses, first_word, is_threaded, lowered

_LIST_HEADERS = (
    "List-Id", "List-Post", "List-Unsubscribe", "List-Help", "List-Subscribe", "Mailing-List",
    "X-Mailing-List", "X-Google-Group-Id", "X-Mailman-Version", "X-ML-Name", "X-MLServer",
)  # fmt: skip
_LIST_NAME = re.compile(r"[\w.+@-]+")
_LIST_SENDER = re.compile(r"owner-[^@]*@|[^@]*-(?:bounces|owner|request)[+@]")


def mass_mail_sign(message: Message, own: set[str]) -> str | None:
    if _is_bulk(message):
        return "bulk mail (Precedence header)"
    if _is_own_list(message, own):
        return None
    present = {name.lower() for name in message}
    for name in _LIST_HEADERS:
        if name.lower() in present:
            return f"mailing list or newsletter ({name} header)"
    if first_word(message, "Precedence") == "list":
        return "mailing list (Precedence: list)"
    if any(_LIST_SENDER.match(address) for _, address in addresses(message, "Sender")):
        return "mailing list (Sender header)"
    return None


def may_be_personal(message: Message, own: set[str]) -> bool:
    """Sales tools, help desks and a customer's own group put such headers on people's mail."""
    if own.isdisjoint(a for name in ("To", "Cc") for _, a in addresses(message, name)):
        return False
    is_for_many = _is_bulk(message) or "List-Id" in message or "List-Unsubscribe-Post" in message
    return is_threaded(message) or _is_own_list(message, own) or not is_for_many


def _is_bulk(message: Message) -> bool:
    return any(first_word(message, n) in ("bulk", "junk") for n in ("Precedence", "X-Precedence"))


def _is_own_list(message: Message, own: set[str]) -> bool:
    """Not by List-Unsubscribe, since a newsletter's link often holds its reader's address."""
    names = own | {address.replace("@", ".") for address in own}
    list_ids = [
        not names.isdisjoint(_LIST_NAME.findall(str(value).lower().rpartition("<")[2]))
        for value in message.get_all("List-Id", [])
    ]
    if any(list_ids):
        return all(list_ids)
    headers = ["List-Post", "Mailing-List", "X-Mailing-List"]
    if not list_ids:
        headers += ["X-BeenThere", "Sender"]
    return any(own.intersection(_LIST_NAME.findall(lowered(message, name))) for name in headers)
