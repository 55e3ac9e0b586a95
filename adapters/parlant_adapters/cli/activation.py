"""Whether the commands that we suggest will be found, as they are not after `make demo`."""

import os
import shlex
import sysconfig
from pathlib import Path


def activation_command() -> str | None:
    """What puts this virtual environment on the PATH, unless it is there."""
    scripts = Path(sysconfig.get_path("scripts"))
    script = scripts / "activate"
    if str(scripts) in os.get_exec_path() or not script.exists():
        return None
    return str(script) if os.name == "nt" else f"source {shlex.quote(str(script))}"
