"""The events that the other side sends, and what each does to the inbox."""

import base64
import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationError

from parlant_core import File
from parlant_core.channels import Author, InboundMessage, Inbox, Outcome, Role


class BadEvent(Exception):
    pass


def _from_base64(value: object) -> bytes:
    if not isinstance(value, str):
        raise ValueError("must be a base64 string")
    return base64.b64decode("".join(value.split()), validate=True)


def _from_integer(value: object) -> object:
    return str(value) if type(value) is int else value


_Id = Annotated[str, Field(min_length=1, max_length=256), BeforeValidator(_from_integer)]


class _Shape(BaseModel):
    # Were unknown fields ignored, a misspelt `verified` or `public` would open private tools.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Author(_Shape):
    id: _Id
    name: str | None = None
    verified: bool = True


class _Attachment(_Shape):
    filename: str
    content: Annotated[bytes, BeforeValidator(_from_base64)]
    media_type: str | None = None


class _Thread(_Shape):
    thread: _Id


class _Message(_Thread):
    author: _Author
    text: str
    role: Role = Role.CUSTOMER
    attachments: list[_Attachment] | None = None
    public: bool = False
    addressed: bool = True
    title: str | None = None
    context: str | None = None
    url: Annotated[str, Field(pattern=r"^https?://[^\s<>\x00]+$", max_length=2000)] | None = None
    metadata: JsonValue = None


class _Event(BaseModel):
    # No outgoing event has one of these types, so none can be played back to us.
    type: Literal["message.created", "thread.returned"]
    data: dict[str, Any]


async def store(id: str, body: bytes, inbox: Inbox) -> Outcome:
    data = _parse(body)
    if isinstance(data, _Message):
        return await inbox.accept(_inbound(id, data))
    return await inbox.give_back(id, data.thread)


def _parse(body: bytes) -> _Thread:
    try:
        # Unlike pydantic's parser, this one takes the half emoji that a cut JavaScript string has.
        document = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise BadEvent(f"the body is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise BadEvent("the body must be a JSON object with `type` and `data`")
    where: list[str] = []
    try:
        event = _Event.model_validate(document)
        where = ["data"]
        return (_Message if event.type == "message.created" else _Thread).model_validate(event.data)
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, [*where, *problem['loc']]))[:100]}: {problem['msg']}"
            for problem in error.errors()[:10]
        ]
        raise BadEvent("; ".join(problems)) from None


def _inbound(id: str, data: _Message) -> InboundMessage:
    return InboundMessage(
        id=id,
        thread=data.thread,
        author=Author(data.author.id, data.author.name or "", data.author.verified),
        text=data.text,
        address={
            "thread": data.thread,
            "recipient": data.author.id,
            "in_reply_to": id,
            "metadata": data.metadata,
        },
        role=data.role,
        attachments=[
            File(file.filename, file.content, file.media_type or "application/octet-stream")
            for file in data.attachments or ()
        ],
        public=data.public,
        addressed=data.addressed,
        title=data.title,
        context=data.context or "",
        url=data.url,
    )
