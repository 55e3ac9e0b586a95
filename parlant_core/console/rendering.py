"""The templates, and the filters they use."""

from __future__ import annotations

import json
import re
import zlib
from datetime import UTC, datetime
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from parlant_core.console import assets, prose
from parlant_core.text import digest, storable

_TINTS = 6


def render(template: str, **values: Any) -> str:
    return storable(_environment().get_template(template).render(values))


def fingerprint(text: str) -> str:
    """The same for a text and for what a browser posts back if nobody edits it."""
    return digest(re.sub(r"\r\n?", "\n", text).strip())


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("parlant_core.console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals["asset"] = assets.address
    environment.filters |= {
        "prose": prose.to_html,
        "line": prose.to_line,
        "web_address": prose.web_address,
        "fingerprint": fingerprint,
        "moment": _moment,
        "initials": _initials,
        "tint": lambda name: zlib.crc32(storable(name).encode()) % _TINTS,
        "pretty": lambda value: json.dumps(value, indent=2, ensure_ascii=False),
        "grouped": "{:,}".format,
    }
    return environment


def _moment(when: float | datetime, style: str = "clock") -> Markup:
    """UTC, until the page's script puts it in the reader's time zone."""
    if not isinstance(when, datetime):
        when = datetime.fromtimestamp(when, UTC)
    return Markup('<time datetime="{}" data-style="{}">{}</time>').format(
        when.isoformat(timespec="seconds"), style, f"{when:%d %b %H:%M} UTC"
    )


def _initials(name: str) -> str:
    return (
        "".join(word[0] for word in re.findall(r"\w+", name.partition("@")[0])[:2]).upper() or "?"
    )
