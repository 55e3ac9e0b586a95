"""The person who approves drafts, slowly enough that customers overtake some."""

import random
import time

import parlant_core as p
from tests.crashes.wording import read_replies

_READ_AT_ONCE = 0.5


async def review_drafts(server, trap, journal):
    for entry in await server.list_outbox(state="held"):
        if random.random() < _READ_AT_ONCE:
            [reply] = read_replies([entry.text])
            journal.write("approving", [reply.mark, time.time()])
            try:
                await server.approve_draft(entry.key)
            except (p.Conflict, p.NotFound):
                continue
            journal.write("approved", reply.mark)
            trap.reach("draft: approved")
