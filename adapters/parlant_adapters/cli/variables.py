"""The variables as the user wrote them, for finding the slips that settings pass over."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from parlant_adapters.cli.channels import Kind
from parlant_core.settings import Settings

# An unquoted value, then a # that looks more like the rest of it than like a comment.
_CUT_SHORT = re.compile(r"""[^=]*=\s*[^\s'"].*\s#\S""")


def _env_file() -> list[Binding]:
    Settings.load()  # Names the cause if the file cannot be read.
    if not (path := Path(".env")).is_file():
        return []
    with path.open(encoding="utf-8-sig") as stream:
        return list(parse_stream(stream))


def written() -> dict[str, str]:
    """Every variable in `.env`, empty ones too, under those of the environment."""
    in_file = {line.key.upper(): line.value or "" for line in _env_file() if line.key}
    return in_file | {name.upper(): value for name, value in os.environ.items() if value}


def unreadable_lines() -> Iterator[str]:
    for line in _env_file():
        if line.error or (line.key and line.value is None):
            text = line.original.string
            number = line.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            yield f"Line {number} of .env is ignored. Write it as NAME=value or NAME='value'."


def surprises() -> Iterator[str]:
    if Path(".env.txt").exists():
        yield ".env.txt is not read. Rename it to .env."
    known = _known_names()
    seen = set()
    for line in _env_file():
        name = (line.key or "").upper()
        if name and name in seen:
            yield f".env has {name} more than once, and only the last counts."
        seen.add(name)
        if name not in known:
            for meant in get_close_matches(name, known, 1, cutoff=0.85):
                yield f".env has {name}, which is not a setting. Did you mean {meant}?"
        elif line.value and os.environ.get(name, "") not in ("", line.value):
            yield f"{name} is also set in the environment, which wins over .env."
        elif _CUT_SHORT.match(line.original.string):
            yield f"In .env, {name} ends before the #. Put it in single quotes to keep the rest."


def _known_names() -> set[str]:
    """Those of the settings imported so far, and those that would have had a channel imported."""
    return {name for kind in Kind for name in kind.variables} | {
        f"{group.model_config.get('env_prefix', '')}{field}".upper()
        for group in Settings.__subclasses__()
        for field in group.model_fields
    }
