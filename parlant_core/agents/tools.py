"""Functions that an agent can call."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, get_type_hints, overload

import pydantic
import pydantic_core

from parlant_core import current
from parlant_core.agents.wording import CannedResponse
from parlant_core.errors import SetupError
from parlant_core.files import File
from parlant_core.models.chat import ToolSpec
from parlant_core.tasks import result_of

_CONTROLS = {"mode": ("auto", "manual"), "lifespan": ("auto", "response", "session")}
# In asyncio's own small pool, a few slow tools would hold up name look-ups and reading mail.
_threads = ThreadPoolExecutor(max_workers=256, thread_name_prefix="tool")


@dataclass(frozen=True)
class ToolContext:
    current = current.Current(None, current.tool_call)

    agent_id: str
    session_id: str
    customer_id: str
    call_id: str
    """The same when a restarted turn makes this call again: use it as an idempotency key."""
    public: bool = False
    """People other than the customer will read the reply."""
    verified: bool = True


@dataclass(frozen=True)
class ToolResult:
    data: Any = None
    """What the model sees."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """Stored on the tool event, for front ends."""
    control: Mapping[str, str] = field(default_factory=dict)
    """`mode: "manual"` hands off after the reply, and `reason` says why.
    `lifespan: "response"` hides the data from later turns."""
    canned_responses: Sequence[str | CannedResponse] = ()
    canned_response_fields: Mapping[str, Any] = field(default_factory=dict)
    attachments: Sequence[File] = ()
    """Sent with the reply."""

    def __post_init__(self) -> None:
        _require_list("canned_responses", self.canned_responses, str | CannedResponse, "strings")
        _require_list("attachments", self.attachments, File, "p.File")
        if any(isinstance(file.content, str) for file in self.attachments):
            raise TypeError("a file's content is bytes: encode the text")
        for name in ("metadata", "control", "canned_response_fields"):
            if not isinstance(getattr(self, name), Mapping):
                raise TypeError(f"ToolResult's {name} takes a dict")
        for name, value in self.control.items():
            if name != "reason" and value not in _CONTROLS.get(name, ()):
                raise ValueError(
                    f"ToolResult's control has {name}={value!r}; it takes a reason, and {_CONTROLS}"
                )


def _require_list(name: str, values: object, kind: Any, described: str) -> None:
    if not isinstance(values, list | tuple) or not all(isinstance(v, kind) for v in values):
        raise TypeError(f"ToolResult's {name} takes a list of {described}")


class InvalidArguments(Exception):
    pass


@dataclass(frozen=True)
class Prepared:
    arguments: Any
    """As JSON, in one spelling however the model wrote them: `5` or `5.0`, default or omitted."""
    run: Callable[[ToolContext], Awaitable[Any]]


@dataclass(frozen=True, eq=False)
class Tool:
    spec: ToolSpec
    prepare: Callable[[dict[str, Any]], Prepared]
    """Checks the model's arguments, raising `InvalidArguments`, and returns the call to make."""
    consequential: bool = False
    allow_unverified: bool = False
    private: bool = False
    timeout: float = 60
    function: Callable[..., Any] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", self.name):
            raise SetupError(f"providers take only letters, digits, _ and - in {self.name!r}")

    @property
    def name(self) -> str:
        return self.spec.name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the function itself, as a unit test or another tool might."""
        if not self.function:
            raise TypeError(f"{self.name} is a remote tool")
        return self.function(*args, **kwargs)


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(
    *,
    name: str | None = None,
    consequential: bool = False,
    allow_unverified: bool = False,
    private: bool = False,
    timeout: float = 60,
) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None, /, *, name: str | None = None, **options: Any
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Make a tool of a function. Its type hints and docstring describe it to the model.

    `consequential` has each call judged and reviewed first. `allow_unverified` offers it to
    senders who could not be authenticated. `private` withholds it where others can read.
    """

    def decorate(function: Callable[..., Any]) -> Tool:
        if not inspect.isroutine(function):
            raise SetupError(f"@p.tool takes a function or a method, not {function!r}")
        signature = _Signature(function)
        spec = ToolSpec(name or function.__name__, inspect.getdoc(function) or "", signature.schema)
        return Tool(spec, signature.prepare, function=function, **options)

    return decorate(function) if function else decorate


class _Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._context_name: str | None = None
        self._names: dict[str, str] = {}
        try:
            fields = self._fields()
            config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)
            self._model = pydantic.create_model("Arguments", __config__=config, **fields)
            self.schema = self._model.model_json_schema(schema_generator=_UntitledSchema)
        except (NameError, pydantic.PydanticUserError) as error:
            reason = str(error).splitlines()[0]
            raise SetupError(f"cannot describe the tool {function.__name__}: {reason}") from None
        del self.schema["title"]

    def _fields(self) -> dict[str, Any]:
        hints = get_type_hints(self._function, include_extras=True)
        fields: dict[str, Any] = {}
        for name, parameter in inspect.signature(self._function).parameters.items():
            where = f"the parameter {name!r} of the tool {self._function.__name__}"
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise SetupError(f"{where} must be one that can be passed by name")
            if name not in hints:
                raise SetupError(f"{where} needs a type hint")
            if hints[name] in (ToolContext, ToolContext | None):
                self._context_name = name
                continue
            # Numbered fields cannot clash with pydantic's own names, such as `schema` and `json`.
            field_name = f"field_{len(fields)}"
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[field_name] = (Annotated[hints[name], pydantic.Field(alias=name)], default)
            self._names[field_name] = name
        return fields

    def prepare(self, arguments: dict[str, Any]) -> Prepared:
        try:
            checked = self._model.model_validate(arguments)
        except pydantic.ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise InvalidArguments("; ".join(problems)) from None
        values = {name: getattr(checked, field) for field, name in self._names.items()}

        async def call(context: ToolContext) -> Any:
            named = values | ({self._context_name: context} if self._context_name else {})
            if inspect.iscoroutinefunction(self._function):
                return await self._function(**named)
            run = partial(contextvars.copy_context().run, self._function, **named)
            return await result_of(await asyncio.wrap_future(_threads.submit(run)))

        return Prepared(pydantic_core.to_jsonable_python(values, serialize_unknown=True), call)


class _UntitledSchema(pydantic.json_schema.GenerateJsonSchema):
    """Titles only repeat the names, at a cost in every prompt."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
