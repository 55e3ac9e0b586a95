"""Replies are Markdown. Every channel parses, escapes and splits it here."""

from parlant_core.markdown.parsing import parse
from parlant_core.markdown.plain_text import aligned, escape, plain
from parlant_core.markdown.splitting import split

__all__ = ["aligned", "escape", "parse", "plain", "split"]
