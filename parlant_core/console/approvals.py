"""Draft mode: a person's verdict on a reply or a tool call."""

from starlette.responses import Response

from parlant_core.console import conversation
from parlant_core.console.rendering import fingerprint
from parlant_core.console.visit import Visit


async def approve_draft(visit: Visit) -> Response:
    unchanged = fingerprint(visit.form.get("text", "")) == visit.form.get("original")
    edited = None if unchanged else conversation.message_text(visit)
    await visit.backend.directory.approve_draft(visit.path("key"), edited)
    return _done(visit, "Approved.")


async def discard_draft(visit: Visit) -> Response:
    await visit.backend.directory.discard_draft(visit.path("key"))
    return _done(visit, "Draft discarded.")


async def approve_call(visit: Visit) -> Response:
    await visit.backend.directory.approve_call(visit.path("call"))
    return _done(visit, "Approved.")


async def decline_call(visit: Visit) -> Response:
    await visit.backend.directory.decline_call(visit.path("call"))
    return _done(visit, "Declined.")


def _done(visit: Visit, notice: str) -> Response:
    return visit.done(conversation.address(visit.path("id")), notice)
