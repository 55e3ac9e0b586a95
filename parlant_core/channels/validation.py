"""Start-up checks that name a channel's mistake before a customer meets it."""

import difflib
import dis
import inspect
import re
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, get_type_hints

from parlant_core.channels.capabilities import CAPABILITIES
from parlant_core.channels.contract import Channel
from parlant_core.errors import SetupError

_ABSENT = object()


def _members(protocol: type) -> dict[str, Any]:
    """Each public name, with the protocol's own function or the attribute's type."""
    methods = {name: value for name, value in vars(protocol).items() if not name.startswith("_")}
    return methods | get_type_hints(protocol)


_PROTOCOLS = {protocol: _members(protocol) for protocol in (Channel, *CAPABILITIES)}
_KNOWN = {name for members in _PROTOCOLS.values() for name in members}


def validate(channel: object) -> None:
    if isinstance(channel, type):
        raise SetupError(f"add_channel takes an instance: {channel.__name__}(...), not the class")
    if problems := [*_member_problems(channel), *_value_problems(channel)]:
        raise SetupError(f"{type(channel).__name__} is not a valid channel: {'; '.join(problems)}")


def _member_problems(channel: object) -> Iterator[str]:
    own = [name for name in dir(channel) if not name.startswith("_") and name not in _KNOWN]
    for protocol, members in _PROTOCOLS.items():
        present = [name for name, expected in members.items() if _has(channel, name, expected)]
        for name, expected in members.items():
            if name in present:
                if need := _unmet_need(name, getattr(channel, name), expected):
                    yield f"`{name}` must be {need}"
                continue
            similar = [candidate for candidate in own if _resembles(candidate, name)]
            if protocol is Channel or present:
                hint = f" (is `{similar[0]}` a misspelling of it?)" if similar else ""
                lack = "it needs" if protocol is Channel else f"`{present[0]}` also needs"
                yield f"{lack} `{name}`{hint}"
                continue
            for candidate in similar:
                if _is_meant_as(channel, candidate, expected):
                    yield (
                        f"`{candidate}` looks like a misspelling of `{name}` "
                        f"(if it is not, call it `_{candidate}`)"
                    )


def _value_problems(channel: object) -> Iterator[str]:
    name = getattr(channel, "name", None)
    if isinstance(name, str) and not re.fullmatch(r"(?!unverified$)[\w-]+", name, re.ASCII):
        yield f"the name {name!r} must be letters, digits, _ and -, and not 'unverified'"
    path = getattr(channel, "http_path", None)
    if isinstance(path, str) and not re.fullmatch(r"[\w-][\w.-]*(/[\w-][\w.-]*)*", path, re.ASCII):
        yield f"`http_path` must be None or a relative path such as 'events', not {path!r}"
    # With no slot for a call, replies would wait for ever.
    if getattr(getattr(channel, "pacing", None), "calls_at_once", 1) < 1:
        yield "`pacing.calls_at_once` must be at least 1"


def _has(channel: object, name: str, expected: Any) -> bool:
    actual = getattr(channel, name, _ABSENT)
    if actual is _ABSENT:
        return False
    # None switches a method off, and subclassing a protocol inherits only its empty ones.
    is_empty = actual is None or getattr(actual, "__func__", None) is expected
    return not (inspect.isfunction(expected) and is_empty)


def _unmet_need(name: str, actual: Any, expected: Any) -> str | None:
    if not inspect.isfunction(expected):
        type_name = getattr(expected, "__name__", expected)
        return None if isinstance(actual, expected) else f"of type {type_name}"
    is_async = inspect.iscoroutinefunction(expected)
    signature = f"def {name}({', '.join(inspect.signature(expected).parameters)})"
    need = f"`{'async ' * is_async}{signature}`"
    if name == "typing":
        need = f"`async {signature}` under `@asynccontextmanager`, or return such a manager"
    if not callable(actual) or not _takes(actual, expected):
        return need
    # A decorator's plain wrapper may hand on the coroutine of the function inside it.
    layers = (actual, inspect.unwrap(actual))
    wrong_kind = (
        any(map(inspect.iscoroutinefunction, layers)) != is_async
        or inspect.isasyncgenfunction(actual)
        or any(map(inspect.isgeneratorfunction, layers))
    )
    return need if wrong_kind else None


def _takes(function: Callable[..., Any], expected: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind(*list(inspect.signature(expected).parameters)[1:])
    except TypeError:
        return False
    return True


def _resembles(candidate: str, name: str) -> bool:
    candidate, name = (word.lower().replace("_", "") for word in (candidate, name))
    padded = re.fullmatch(f"(a|send|show|start)?{name}(message|reply|text|indicator)?", candidate)
    ratio = difflib.SequenceMatcher(None, name, candidate).ratio()
    mistyped = ratio >= 0.8 and abs(len(name) - len(candidate)) <= 2
    return bool(padded) or mistyped or sorted(candidate) == sorted(name)


def _is_meant_as(channel: object, candidate: str, expected: Any) -> bool:
    """It has the capability's shape, and unlike a helper, nothing in the class uses it."""
    if candidate in _attributes_read(type(channel)):
        return False
    declared = inspect.getattr_static(channel, candidate, None)
    if not inspect.isfunction(expected):
        return declared is not None and isinstance(declared, expected)
    return inspect.isroutine(declared) and _takes(getattr(channel, candidate), expected)


def _attributes_read(cls: type) -> set[str]:
    members = [value for base in cls.__mro__ for value in vars(base).values()]
    getters = [getattr(value, "fget", None) or getattr(value, "func", value) for value in members]
    functions = [inspect.unwrap(value) for value in getters if inspect.isroutine(value)]
    return {name for f in functions if inspect.isfunction(f) for name in _reads(f.__code__)}


def _reads(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _reads(instruction.argval)
