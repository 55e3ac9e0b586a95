"""Trying a mailbox's settings without changing it or writing to anyone."""

from collections import Counter
from contextlib import closing

from parlant_adapters.email.account import Account
from parlant_adapters.email.addressing import deliverable
from parlant_adapters.email.authentication import Trust, Verdict, authenticate, topmost_server_id
from parlant_adapters.email.imap.connection import Connection, Refused
from parlant_adapters.email.imap.folder import find_sent
from parlant_adapters.email.imap.lookup import read_header
from parlant_adapters.email.imap.responses import decode_folder_name
from parlant_adapters.email.reading import addresses
from parlant_adapters.email.smtp import Submitter
from parlant_core import SetupError
from parlant_core.channels import Finding

NO_TRUST = (
    "No sender can be authenticated on {host}, so every customer counts as unverified and gets "
    "only tools marked allow_unverified. Set trusted_authserv_id (EMAIL_TRUSTED_AUTHSERV_ID) to "
    "the name that starts your server's Authentication-Results header."
)
_RECENT = 20


async def check_imap(
    account: Account, folder: str, sent: str, trust: Trust | None
) -> list[Finding]:
    server, findings = account.imap, []
    try:
        with closing(await Connection.open(account)) as imap:
            how = f"as {account.username} ({server.security.value})"
            findings.append(Finding(True, f"Logged in to IMAP at {server} {how}."))
            if not await imap.can_idle():
                findings.append(Finding(True, "The server has no IDLE, so mail is polled for."))
            if sent := sent or await find_sent(imap, account) or "":
                findings.append(await _folder(imap, sent, "sent_folder (EMAIL_SENT_FOLDER)"))
            else:
                findings.append(Finding(True, "There is no Sent folder; start-up will create it."))
            findings.append(await _folder(imap, folder, "folder (EMAIL_FOLDER)"))
            if findings[-1].ok:
                findings.append(await _senders(imap, server.host, trust))
    except (SetupError, ConnectionError, Refused) as error:
        findings.append(Finding(False, str(error)))
    return findings


async def check_smtp(account: Account, submitter: Submitter) -> Finding:
    try:
        await submitter.try_login()
    except (SetupError, ConnectionError) as error:
        return Finding(False, str(error))
    return Finding(True, f"SMTP at {account.smtp} is ready ({account.smtp.security.value}).")


async def _folder(imap: Connection, name: str, setting: str) -> Finding:
    shown = decode_folder_name(name)
    try:
        await imap.select(name)
    except Refused as refusal:
        return Finding(False, f"Cannot open the folder {shown!r}: {refusal} (check {setting})")
    return Finding(True, f"The folder {shown!r} can be read.")


async def _senders(imap: Connection, host: str, trust: Trust | None) -> Finding:
    uids = (await imap.search("ALL"))[-_RECENT:]
    items = "BODY.PEEK[HEADER.FIELDS (From Authentication-Results)]"
    found = await imap.fetch(uids, items) if uids else {}
    headers = [read_header(mail.content or b"") for mail in found.values()]
    seen = Counter(filter(None, map(topmost_server_id, headers))).most_common(1)
    hint = f" On recent mail that header starts with {seen[0][0]!r}." if seen else ""
    if not trust:
        return Finding(False, NO_TRUST.format(host=host) + hint)
    verdicts = [
        (authenticate(header, sender, trust), sender)
        for header in headers
        for _, written in addresses(header, "From")[:1]
        if (sender := deliverable(written))
    ]
    if not verdicts:
        return Finding(True, "There is no mail yet on which to try sender authentication.")
    verified = sum(verdict is Verdict.VERIFIED for verdict, _ in verdicts)
    summary = f"{verified} of the last {len(verdicts)} mails have a verified sender."
    if not verified:
        summary += f" Check trusted_authserv_id (EMAIL_TRUSTED_AUTHSERV_ID).{hint}"
    lines = [f"  {verdict}: {sender}" for verdict, sender in dict.fromkeys(verdicts)]
    return Finding(bool(verified), "\n".join([summary, *lines]))
