"""A typed registry of the server's replaceable parts."""

from collections.abc import Callable
from typing import Any, TypeVar

from parlant_core.errors import NotFound

T = TypeVar("T")


class Container:
    """`container[Kind]` gets a part, and `container[Kind] = instance` replaces it."""

    def __init__(self) -> None:
        self._parts: dict[Any, Any] = {}

    # A callable rather than type[T], since type checkers refuse abstract classes for the latter.
    def __getitem__(self, kind: Callable[..., T]) -> T:
        if kind not in self._parts:
            raise NotFound(f"the container has no {kind.__name__}")
        part: T = self._parts[kind]
        return part

    def __setitem__(self, kind: Any, part: object) -> None:
        if not isinstance(part, kind):
            raise TypeError(f"expected an instance of {kind.__name__}, got {part!r}")
        self._parts[kind] = part

    def __contains__(self, kind: object) -> bool:
        return kind in self._parts
