"""A post is a message as Discord sends it. These are the parts that matter here.

discord.py's own model insists on many more fields, and one message that lacks any of them would
end the gateway connection or a whole page of history.
"""

from __future__ import annotations

from pydantic import BaseModel, Field

_DEFAULT, _REPLY, THREAD_STARTER = 0, 19, 21


class Member(BaseModel):
    nick: str | None = None
    roles: list[int] = []


class User(BaseModel):
    id: int
    username: str = ""
    global_name: str | None = None
    bot: bool = False
    system: bool = False

    @property
    def name(self) -> str:
        return self.global_name or self.username


class Attachment(BaseModel):
    filename: str
    url: str
    size: int
    content_type: str | None = None


class EmbedField(BaseModel):
    name: str = ""
    value: str = ""


class Embed(BaseModel):
    title: str | None = None
    description: str | None = None
    fields: list[EmbedField] = []


class Sticker(BaseModel):
    name: str = ""


class PollText(BaseModel):
    text: str | None = None


class PollAnswer(BaseModel):
    poll_media: PollText


class Poll(BaseModel):
    question: PollText
    answers: list[PollAnswer] = []


class Content(BaseModel):
    """What a message and a forwarded copy of one have in common."""

    content: str = ""
    mentions: list[User] = []
    mention_roles: list[int] = []
    attachments: list[Attachment] = []
    embeds: list[Embed] = []
    sticker_items: list[Sticker] = []
    poll: Poll | None = None


class Forward(BaseModel):
    message: Content


class Post(Content):
    id: int
    type: int
    author: User
    member: Member | None = None
    """Only on live events, never in history."""
    webhook_id: int | None = None
    forwards: list[Forward] = Field([], alias="message_snapshots")
    replied_to: Post | None = Field(None, alias="referenced_message")

    @property
    def is_speech(self) -> bool:
        """False for Discord's notices of pins, renames, new threads and the like."""
        return self.type in (_DEFAULT, _REPLY)

    @property
    def is_from_a_person(self) -> bool:
        return self.is_speech and not (self.author.bot or self.author.system or self.webhook_id)

    @property
    def author_name(self) -> str:
        return (self.member and self.member.nick) or self.author.name

    @property
    def files(self) -> list[Attachment]:
        return self.attachments + [f for each in self.forwards for f in each.message.attachments]


def read_post(payload: object) -> Post | None:
    """None if the payload is not a well-formed message."""
    try:
        return Post.model_validate(payload)
    except ValueError:
        return None
