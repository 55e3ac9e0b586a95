"""`init`. It works before any extra is installed."""

import base64
import os
import secrets
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from parlant_adapters.cli.activation import activation_command
from parlant_adapters.cli.channels import Kind
from parlant_adapters.cli.output import fail, say

_HERE = Path(__file__).parent
_templates = Environment(
    loader=FileSystemLoader(_HERE / "starter"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def scaffold(kinds: Sequence[Kind]) -> None:
    def render(name: str, **values: object) -> str:
        return _templates.get_template(f"{name}.jinja").render(kinds=kinds, **values)

    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    files = {
        "agent.py": render("agent.py"),
        ".env": render("env", secret=secret),
        ".gitignore": ".env\nparlant-data/\n",
    }
    if Kind.SLACK in kinds:
        files["slack-manifest.json"] = (_HERE.parent / "slack/manifest.json").read_text("utf-8")
    kept = [name for name, text in files.items() if not _create(name, text)]
    missing = [kind for kind in kinds if not kind.is_installed()]
    say(render("steps", kept=kept, missing=missing, activation=activation_command()).rstrip())


def _create(name: str, text: str) -> bool:
    mode = 0o600 if name == ".env" else 0o666
    try:
        with open(name, "x", encoding="utf-8", opener=lambda n, f: os.open(n, f, mode)) as file:
            file.write(text)
    except FileExistsError:
        say(f"{name}, which was there already", label="Kept  ", colour="yellow")
        return False
    except OSError as error:
        fail(f"Cannot write {name}: {error.strerror}.")
    say(name, label="Wrote ", colour="green")
    return True
