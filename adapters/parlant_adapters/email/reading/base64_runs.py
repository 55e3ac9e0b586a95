"""Keeps long runs of base64 from the MIME parser, which would try each line as a boundary."""

import re
import secrets
from email.message import Message

# No header or boundary looks like these lines, so a run lies within one part's content.
_RUN = re.compile(rb"\n((?:[A-Za-z0-9+/]{60,}+\r?\n)++)")
_STAND_IN = re.compile(r"base64run[0-9a-f]{32}")
_MIN_BYTES = 16_000


class Base64Runs:
    def __init__(self) -> None:
        self._runs: dict[str, str] = {}

    def lift(self, raw: bytes) -> bytes:
        """The mail with one short line in place of each run."""
        return _RUN.sub(self._stand_in, raw) if len(raw) >= _MIN_BYTES else raw

    def put_back(self, message: Message) -> None:
        for part in message.walk() if self._runs else ():
            # `get_payload` would replace the 8-bit bytes around the run.
            if isinstance(content := vars(part)["_payload"], str):
                part.set_payload(_STAND_IN.sub(lambda s: self._runs.get(s[0], s[0]), content))

    def _stand_in(self, found: re.Match[bytes]) -> bytes:
        if len(run := found[1].decode().rstrip()) < _MIN_BYTES:
            return found[0]
        name = f"base64run{secrets.token_hex(16)}"
        self._runs[name] = run
        return b"\n" + name.encode() + found.string[found.start(1) + len(run) : found.end()]
