"""A real Dovecot with TLS on loopback, run by the current user or, for root, by nobody."""

import asyncio
import grp
import imaplib
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from parlant_core.testing import eventually
from tests.email.mails import SUPPORT, raw

PASSWORD = "dovecot-password"
SENT = "Outgoing"
"""Known to be the Sent folder only by its SPECIAL-USE mark."""

CONFIG = """
protocols = imap
listen = 127.0.0.1
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
mail_location = maildir:{folder}/mail
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_max_userip_connections = 30
ssl = required
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}
}}
namespace inbox {{
  inbox = yes
  mailbox Sent {{
    auto = create
  }}
  mailbox {sent} {{
    auto = create
    special_use = \\Sent
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = 0
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


class Dovecot:
    def __init__(self, folder, authority):
        self.folder = folder
        self._owner = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"imaps://127.0.0.1:{self.port}"
        self._tls = ssl.create_default_context()
        authority.configure_trust(self._tls)
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        names = {"user": self._owner.pw_name, "group": grp.getgrgid(self._owner.pw_gid).gr_name}
        config = CONFIG.format(folder=folder, port=self.port, password=PASSWORD, sent=SENT, **names)
        (folder / "dovecot.conf").write_text(config)
        for path in (folder, *folder.iterdir()):
            os.chown(path, self._owner.pw_uid, self._owner.pw_gid)
        self._process = None

    async def start(self):
        program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "Dovecot is not installed"
        identity = {"user": self._owner.pw_uid, "group": self._owner.pw_gid, "extra_groups": []}
        self._process = subprocess.Popen(
            [program, "-F", "-c", self.folder / "dovecot.conf"],
            cwd=self.folder,
            start_new_session=True,
            **identity if os.getuid() == 0 else {},
        )

        async def accepts_logins():
            assert self._process.poll() is None, "Dovecot exited"
            with suppress(OSError, imaplib.IMAP4.error):
                return await self.run(lambda imap: imap.noop())

        await eventually(accepts_logins)

    async def stop(self):
        """Like a crash: Dovecot's own shutdown lets open connections linger."""
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, 9)
            await asyncio.to_thread(self._process.wait)
            (self.folder / "run" / "master.pid").unlink(missing_ok=True)
            self._process = None

    async def run(self, action):
        """Act on the mailbox as a mail program would, with the standard library's client."""

        def session():
            with imaplib.IMAP4_SSL("127.0.0.1", self.port, ssl_context=self._tls) as imap:
                imap.login(SUPPORT, PASSWORD)
                return action(imap)

        return await asyncio.to_thread(session)

    async def deliver(self, *messages, folder="INBOX"):
        await self.run(lambda imap: [imap.append(folder, None, None, raw(m)) for m in messages])

    async def search(self, criteria, folder="INBOX"):
        """The positions of the matching mails, counted from 1."""

        def search(imap):
            imap.select(folder, readonly=True)
            return [int(n) for n in imap.search(None, criteria)[1][0].split()]

        return await self.run(search)


@asynccontextmanager
async def running_dovecot(authority):
    # pytest's own folders are closed to other users, and too deep for a socket's path.
    with tempfile.TemporaryDirectory(prefix="dovecot-", ignore_cleanup_errors=True) as folder:
        dovecot = Dovecot(Path(folder), authority)
        try:
            await dovecot.start()
            yield dovecot
        finally:
            await dovecot.stop()
