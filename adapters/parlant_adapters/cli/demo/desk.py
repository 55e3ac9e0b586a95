"""Delivers one mail at a time and shows what became of it, as seen from the mail servers."""

import asyncio
from email import message_from_bytes, policy
from email.message import EmailMessage

from rich.console import Console
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text

import parlant_core as p
from parlant_adapters.cli.demo.customers import text_of
from parlant_adapters.cli.demo.mail_host import MailHost
from parlant_adapters.cli.output import inert
from parlant_adapters.email import new_text

_PATIENCE_SECONDS = 300
_LOOK_SECONDS = 0.02


class ModelTrouble(Exception):
    """The demo cannot go on with this model."""


class Desk:
    def __init__(self, console: Console, host: MailHost, server: p.Server) -> None:
        self._console = console
        self._host = host
        self._server = server
        self._turn_failed = False
        server.container[p.CompassHooks].on_error.append(self._note_failure)

    async def receive(self, mail: EmailMessage, caption: str) -> EmailMessage | None:
        """Returns the reply if there is one and the thread is still the agent's."""
        raw = mail.as_bytes(policy=policy.SMTP)
        self._show_mail(mail, new_text(raw), caption)
        replies, skips = len(self._host.submitted), len(await self._server.list_skipped())
        earlier = len(await self._server.list_outbox())
        uid = await self._host.deliver(raw)
        await self._wait(skips, earlier)
        reply = None
        for envelope in self._host.submitted[replies:]:
            reply = message_from_bytes(envelope.original_content or b"", policy=policy.default)
            self._show_reply(reply)
        flagged = "\\Flagged" in (await self._host.flags())[uid]
        entries = {str(entry.kind): entry for entry in (await self._server.list_outbox())[earlier:]}
        if skipped := (await self._server.list_skipped())[skips:]:
            outcome = "Not answered, and flagged for a person" if flagged else "Skipped"
            self._show_outcome(outcome, skipped[0].reason)
        elif flagged:
            self._show_outcome("Handed off and flagged for a person", entries["flag"].text)
        if self._turn_failed:
            raise ModelTrouble("The model is not working.")
        return None if flagged else reply

    async def _note_failure(self, *details: object) -> p.CompassHookResult:
        self._turn_failed = True
        return p.CompassHookResult.CALL_NEXT

    async def _wait(self, skips: int, earlier: int) -> None:
        try:
            with self._console.status("The agent is working"):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    while not await self._is_dealt_with(skips, earlier):
                        await asyncio.sleep(_LOOK_SECONDS)
        except TimeoutError:
            raise ModelTrouble(f"No answer came in {_PATIENCE_SECONDS} seconds.") from None

    async def _is_dealt_with(self, skips: int, earlier: int) -> bool:
        skipped = len(await self._server.list_skipped()) > skips
        entries = (await self._server.list_outbox())[earlier:]
        return (skipped or bool(entries)) and all(entry.state != "pending" for entry in entries)

    def _show_mail(self, mail: EmailMessage, seen: str, caption: str) -> None:
        whole, body = text_of(mail), Text()
        body.append(f"From: {mail['From']}\nSubject: {mail['Subject']}\n\n", "bold")
        shortened = seen != whole and whole.startswith(seen)
        body.append(seen if shortened else whole)
        body.append(whole[len(seen) :] if shortened else "", "dim")
        self._console.print()
        self._console.print(Panel(body, title=Text(caption), title_align="left"))
        if shortened:
            self._console.print(Text(f"    The agent reads only: {seen}", "dim"))

    def _show_reply(self, reply: EmailMessage) -> None:
        title = Text(f"Replied to {reply['To']}")
        panel = Panel(
            Text(inert(text_of(reply))), title=title, title_align="left", border_style="green"
        )
        self._console.print(Padding(panel, (0, 0, 0, 4)))

    def _show_outcome(self, outcome: str, reason: str) -> None:
        line = Text.assemble((f"{outcome}: ", "bold yellow"), inert(reason))
        self._console.print(Padding(line, (0, 0, 0, 4), expand=False))
