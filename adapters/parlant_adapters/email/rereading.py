"""Fetching a skipped mail again, because a person wants it answered after all."""

from dataclasses import replace

from parlant_adapters.email.imap.backlog import NO_BACKLOG
from parlant_adapters.email.imap.connection import Connection, Refused
from parlant_adapters.email.imap.feed import Cursor, Mail
from parlant_adapters.email.imap.folder import Folder
from parlant_adapters.email.imap.lookup import find_again, fingerprints
from parlant_adapters.email.route import Route
from parlant_adapters.email.senders import SenderPolicy
from parlant_adapters.email.triage import Letter, SetAside, triage
from parlant_core import Conflict, SetupError


async def reread(
    folder: Folder, route: Route, policy: SenderPolicy, max_bytes: int
) -> tuple[Letter, float]:
    """The mail, and when it arrived. `Conflict` says why it still cannot be answered."""
    try:
        async with folder.selected() as imap:
            mail = await _fetch(imap, route, max_bytes)
    except (ConnectionError, Refused, SetupError) as error:
        raise Conflict(f"the mailbox cannot be read just now: {error}") from None
    if not mail:
        raise Conflict(f"the mail is no longer in {folder.name}")
    item = await triage(mail, replace(policy, overruled=True), NO_BACKLOG, max_bytes)
    if isinstance(item, SetAside):
        raise Conflict(f"the agent cannot answer this mail: {item.reason}")
    return item, mail.received


async def _fetch(imap: Connection, route: Route, max_bytes: int) -> Mail | None:
    uid, wanted = route["location"]["uid"], route["location"]["fingerprint"]
    # The UID may be another mail's by now, and a mail that was moved and put back has a new one.
    if (await fingerprints(imap, [uid])).get(uid) != wanted:
        uid = max(await find_again(imap, wanted, route.get("message_id", "")), default=0)
    facts = (await imap.fetch([uid], "RFC822.SIZE INTERNALDATE FLAGS")).get(uid) if uid else None
    if not facts:
        return None
    if facts.size > max_bytes:
        raise Conflict(f"the mail has {facts.size:,} bytes; the limit is {max_bytes:,}")
    if not (body := (await imap.fetch([uid], "BODY.PEEK[]")).get(uid)):
        return None
    cursor = Cursor(imap.validity, uid, read_at=0)
    return Mail(cursor, facts.size, facts.received, facts.flags, body.content or b"", whole=True)
