"""Death at a chosen step. The state is in shared memory, since a kill would strand a lock."""

import functools
import os
import signal

from tests.crashes.plan import STEPS

_NONE = -1


class Trap:
    def __init__(self, processes, journal):
        self._armed = processes.RawValue("i", _NONE)
        self._journal = journal

    def arm(self, step):
        self._armed.value = STEPS.index(step)

    def disarm(self):
        self._armed.value = _NONE

    def reach(self, step):
        """In a worker: die here if this is the armed step."""
        if self._armed.value != _NONE and STEPS[self._armed.value] == step:
            self.disarm()
            self._journal.write("died at", step)
            os.kill(os.getpid(), signal.SIGKILL)

    def around(self, owner, method, before=None, after=None):
        """Make the start and the end of a public method steps."""
        original = getattr(owner, method)

        @functools.wraps(original)
        async def trapped(*arguments, **options):
            self.reach(before)
            result = await original(*arguments, **options)
            self.reach(after)
            return result

        setattr(owner, method, trapped)

    def hook(self, step):
        async def reach(context, payload, error):
            self.reach(step)

        return reach

    def lay_in(self, channel):
        name, listen, inboxes = channel.name, channel.listen, []

        async def trapped_listen(inbox):
            if inbox not in inboxes:
                inboxes.append(inbox)
                self.around(inbox, "accept", f"{name}: received", f"{name}: stored")
            await listen(inbox)

        channel.listen = trapped_listen
        self.around(channel, "send", f"{name}: sending", f"{name}: sent")
        if hasattr(channel, "edit"):
            self.around(channel, "edit", after=f"{name}: edited")
            self.around(channel, "delete", before=f"{name}: deleting")
            self.around(channel, "find_sent", after=f"{name}: found")
