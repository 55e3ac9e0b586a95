"""What the `.current` accessors read."""

from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

turn: ContextVar[Any] = ContextVar("turn", default=None)
tool_call: ContextVar[Any] = ContextVar("tool_call", default=None)


class Current:
    """A class attribute that stands for one attribute of the running turn's context."""

    def __init__(self, attribute: str | None, source: ContextVar[Any] = turn) -> None:
        self._attribute = attribute
        self._source = source

    def __get__(self, instance: object, owner: type[T]) -> T:
        context = self._source.get()
        if context is None:
            raise RuntimeError(
                f"{owner.__name__}.current works only inside a tool or an engine callback"
            )
        value: T = getattr(context, self._attribute) if self._attribute else context
        return value
