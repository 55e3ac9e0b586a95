"""What the channel would make of a saved mail."""

from parlant_adapters.email.imap.backlog import NO_BACKLOG
from parlant_adapters.email.imap.feed import Cursor, Mail
from parlant_adapters.email.imap.lookup import body_offset
from parlant_adapters.email.senders import SenderPolicy
from parlant_adapters.email.triage import SetAside, triage
from parlant_core.channels import InboundMessage


async def preview(raw: bytes, policy: SenderPolicy, max_bytes: int) -> InboundMessage | SetAside:
    whole = len(raw) <= max_bytes
    fetched = raw if whole else raw[: body_offset(raw)]
    mail = Mail(Cursor(0, 0, 0), len(raw), 0, frozenset(), fetched, whole)
    item = await triage(mail, policy, NO_BACKLOG, max_bytes)
    return item if isinstance(item, SetAside) else item.as_message(thread="preview", first=True)
