"""Canned responses and glossary terms."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from parlant_core import markdown
from parlant_core.errors import SetupError

_FIELD = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")
_TEMPLATE_SYNTAX = re.compile(r"\{[{%].{0,40}")


@dataclass(frozen=True)
class CannedResponse:
    content: str
    """Markdown, in which `{{ name }}` stands for a field."""
    key: str | None = None

    @classmethod
    def declared(cls, content: str, key: str | None = None) -> CannedResponse:
        """Refuses template syntax that is no field, which would reach a customer as it stands."""
        if other := _TEMPLATE_SYNTAX.search(_FIELD.sub("", content)):
            raise SetupError(
                f"a canned response has {other[0]!r}, but takes only fields such as "
                "{{ order_id }} or {{ customer.name }}; do any formatting in the tool"
            )
        return cls(content, key)

    @property
    def has_fields(self) -> bool:
        return _FIELD.search(self.content) is not None

    def render(self, fields: Mapping[str, Any]) -> str | None:
        """None while a field has no value, so that a response never claims what no tool said."""
        values = {name: _look_up(fields, name) for name in _FIELD.findall(self.content)}
        if None in values.values():
            return None
        return _FIELD.sub(lambda field: markdown.escape(str(values[field[1]])), self.content)


def _look_up(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


@dataclass(frozen=True)
class Term:
    name: str
    description: str
    synonyms: Sequence[str] = ()

    @cached_property
    def line(self) -> str:
        also = f" (also: {', '.join(self.synonyms)})" if self.synonyms else ""
        return f"- {self.name}{also}: {self.description}"

    def occurs_in(self, folded_text: str) -> bool:
        return any(word.casefold() in folded_text for word in (self.name, *self.synonyms))
