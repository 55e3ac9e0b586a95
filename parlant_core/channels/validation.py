"""Start-up checks that name a channel's mistake before a customer meets it."""

import difflib
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any, get_type_hints

from parlant_core.channels.capabilities import CAPABILITIES
from parlant_core.channels.contract import Channel
from parlant_core.errors import SetupError


def _members(protocol: type) -> dict[str, Any]:
    """Each public name, with the protocol's own function or the attribute's type."""
    methods = {name: value for name, value in vars(protocol).items() if not name.startswith("_")}
    return methods | get_type_hints(protocol)


_PROTOCOLS = {protocol: _members(protocol) for protocol in (Channel, *CAPABILITIES)}


def validate(channel: object) -> None:
    if isinstance(channel, type):
        raise SetupError(f"add_channel takes an instance: {channel.__name__}(...), not the class")
    if problems := list(_problems(channel)):
        raise SetupError(f"{type(channel).__name__} is not a valid channel: {'; '.join(problems)}")


def _problems(channel: object) -> Iterator[str]:
    known = {name for members in _PROTOCOLS.values() for name in members}
    own = [name for name in dir(channel) if not name.startswith("_") and name not in known]
    for protocol, members in _PROTOCOLS.items():
        present = [name for name in members if hasattr(channel, name)]
        for name, expected in members.items():
            if name in present:
                yield from _mismatches(name, getattr(channel, name), expected)
            elif lookalike := _lookalike(channel, name, expected, own):
                yield f"`{lookalike}` looks like a misspelling of `{name}`; if it is not, rename it"
            elif protocol is Channel:
                yield f"`{name}` is missing"
            elif present:
                yield f"`{present[0]}` also needs `{name}`"
    name = str(getattr(channel, "name", "unnamed"))
    if not re.fullmatch(r"[\w-]+", name, re.ASCII) or name == "unverified":
        yield f"the name {name!r} must be letters, digits, _ and -, and not 'unverified'"


def _lookalike(channel: object, name: str, expected: Any, own: list[str]) -> str | None:
    is_method = inspect.isfunction(expected)
    for candidate in own:
        close = difflib.SequenceMatcher(None, name, candidate.lower()).ratio() >= 0.85
        suffixed = candidate in (f"{name}_message", f"{name}_reply", f"send_{name}", f"show_{name}")
        scrambled = sorted(candidate) == sorted(name)
        if (close or suffixed or scrambled) and callable(
            getattr(type(channel), candidate, None)
        ) == is_method:
            return candidate
    return None


def _mismatches(name: str, actual: Any, expected: Any) -> Iterator[str]:
    if not inspect.isfunction(expected):
        if not isinstance(actual, expected):
            yield f"`{name}` must be of type {getattr(expected, '__name__', expected)}"
        return
    parameters = list(inspect.signature(expected).parameters)[1:]
    is_async = inspect.iscoroutinefunction(expected)
    if (
        not callable(actual)
        or inspect.iscoroutinefunction(actual) != is_async
        or not _takes(actual, parameters)
    ):
        signature = f"def {name}({', '.join(['self', *parameters])})"
        yield f"`{name}` must be `{'async ' * is_async}{signature}`"


def _takes(function: Callable[..., Any], arguments: list[str]) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    return True
