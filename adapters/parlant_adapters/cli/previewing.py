"""`preview`."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import TYPE_CHECKING, Any

from parlant_adapters.cli.channels import Kind
from parlant_adapters.cli.output import quote, say
from parlant_adapters.cli.variables import written
from parlant_core import Address, InboundMessage, SetupError
from parlant_core.checks import oversize

if TYPE_CHECKING:
    from parlant_adapters.email import EmailChannel

_OUTLOOK_MSG = b"\xd0\xcf\x11\xe0"
_UNCONFIGURED = (
    "EMAIL_ADDRESS is not set, so our own mail is not recognised. "
    "A sender is authenticated only with EMAIL_PROVIDER or EMAIL_TRUSTED_AUTHSERV_ID."
)


async def show_preview(path: Path) -> None:
    raw, given = _read(path), written()
    outcome = await _channel(given).preview(raw)
    if not isinstance(outcome, InboundMessage):
        _show_refusal(outcome.reason, outcome.route, needs_person=outcome.needs_person)
    elif reason := oversize(outcome):
        _show_refusal(reason, outcome.address, needs_person=True)
    else:
        _show_message(outcome)
    if not given.get("EMAIL_ADDRESS"):
        say()
        say(_UNCONFIGURED, label="Note: ")


def _read(path: Path) -> bytes:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    if not raw.strip():
        raise SetupError(f"{path} is empty.")
    if raw.startswith(_OUTLOOK_MSG) or b"\0" in raw[:64]:
        raise SetupError(
            f"{path} is not a mail as it was sent; it may be an Outlook .msg file or UTF-16 text. "
            "Use your mail program's Download or Save As to get an .eml file."
        )
    # A blank line above pasted headers would make them the body.
    return raw.removeprefix(BOM_UTF8).lstrip()


def _channel(given: dict[str, str]) -> "EmailChannel":
    """With the user's own settings. It never connects, so stand-ins do for the login."""
    stand_ins: dict[str, Any] = {"password": "unused", "oauth": None}
    if not given.get("EMAIL_ADDRESS"):
        stand_ins["address"] = "preview@example.invalid"
        if not given.get("EMAIL_PROVIDER"):
            stand_ins["imap_url"] = given.get("EMAIL_IMAP_URL") or "imaps://example.invalid"
            stand_ins["smtp_url"] = "smtps://example.invalid"
    channel: EmailChannel = Kind.EMAIL.load().from_env(**stand_ins)
    return channel


def _show_refusal(reason: str, route: Address, *, needs_person: bool) -> None:
    verdict = "Would flag it for a person: " if needs_person else "Would skip it: "
    say(reason, label=verdict, colour="yellow")
    say(route["to"], label="From:    ")
    say(route.get("subject", ""), label="Subject: ")


def _show_message(message: InboundMessage) -> None:
    author = message.author
    say(label="Would answer.", colour="green")
    say(", ".join([author.id, *message.address["cc"]]), label="Reply to: ")
    standing = "verified" if author.verified else "unverified: gets only allow_unverified tools"
    say(standing, label="Sender:   ")
    for file in message.attachments:
        say(f"{file.filename} ({file.media_type}, {len(file.content):,} bytes)", label="File:     ")
    say()
    say(label="The agent reads:")
    quote(message.text)
    if message.context:
        say()
        say(label="Quoted history, which it gets only with the first mail of a conversation:")
        quote(message.context)
