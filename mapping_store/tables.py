"""The schema. Times are Unix seconds. A change here needs a migration."""

from typing import Any

from sqlalchemy import JSON, Index, LargeBinary, Table, UniqueConstraint, text
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel


class Model(SQLModel, registry=registry()):
    """A registry of our own keeps these tables out of an application's SQLModel metadata."""


def _json() -> Any:
    return Field(sa_type=JSON, nullable=False)


def _session(**options: Any) -> Any:
    return Field(foreign_key="parlant_sessions.id", ondelete="CASCADE", **options)


def _customer(**options: Any) -> Any:
    return Field(foreign_key="parlant_customers.id", ondelete="CASCADE", index=True, **options)


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    clause = text(where)
    return Index(name, *columns, sqlite_where=clause, postgresql_where=clause, unique=unique)


class Customer(Model, table=True):
    __tablename__ = "parlant_customers"

    id: str = Field(primary_key=True)
    name: str
    kind: str
    meta: Any = _json()
    groups: Any = _json()
    created_at: float = Field(index=True)


class Identity(Model, table=True):
    """Which customer a person on a channel is."""

    __tablename__ = "parlant_identities"

    channel: str = Field(primary_key=True)
    identity: str = Field(primary_key=True)
    customer_id: str = _customer()


class Session(Model, table=True):
    __tablename__ = "parlant_sessions"
    __table_args__ = (
        _partial_index(
            "ix_parlant_sessions_owed",
            "id",
            where="open_trace IS NOT NULL OR unannounced_trace IS NOT NULL",
        ),
        Index("ix_parlant_sessions_mode", "mode", "modified_at"),
        Index("ix_parlant_sessions_channel", "channel", "modified_at"),
    )

    id: str = Field(primary_key=True)
    agent_id: str
    customer_id: str = _customer()
    channel: str | None
    title: str | None
    mode: str
    # A handoff caused by an outage ends at the customer's next message.
    resumes_on_message: bool
    meta: Any = _json()
    labels: Any = _json()
    # What the engine carries from turn to turn.
    state: Any = _json()
    next_offset: int
    # The turn that is owed. Only this trace may commit, which is what makes cancelling safe.
    open_trace: str | None
    # What the open trace should say, when no customer message started it.
    utterance: Any = _json()
    due_at: float
    unanswered_from: int | None
    # A finished turn whose hooks have yet to return.
    unannounced_trace: str | None
    # Replies below this offset are withdrawn unless they have begun to go out.
    taken_over_at: int
    created_at: float = Field(index=True)
    modified_at: float = Field(index=True)


class Conversation(Model, table=True):
    """Maps a channel's thread and a customer to a session."""

    __tablename__ = "parlant_conversations"
    __table_args__ = (
        UniqueConstraint("channel", "thread", "customer_id", name="uq_parlant_conversations"),
        Index("ix_parlant_conversations_recent", "channel", "active_at"),
    )

    session_id: str = _session(primary_key=True)
    channel: str
    thread: str
    customer_id: str
    address: Any = _json()
    url: str | None
    public: bool
    verified: bool
    active_at: float


class ThreadLink(Model, table=True):
    """Another name for a thread, such as the Message-ID of a mail in it."""

    __tablename__ = "parlant_thread_links"
    __table_args__ = (Index("ix_parlant_thread_links_thread", "channel", "thread"),)

    channel: str = Field(primary_key=True)
    link: str = Field(primary_key=True)
    thread: str


class Event(Model, table=True):
    __tablename__ = "parlant_events"
    __table_args__ = (
        Index("ix_parlant_events_trace", "session_id", "trace_id", "offset"),
        _partial_index(
            "ix_parlant_events_idempotency",
            "session_id",
            "idempotency_key",
            where="idempotency_key IS NOT NULL",
            unique=True,
        ),
    )

    session_id: str = _session(primary_key=True)
    offset: int = Field(primary_key=True)
    id: str
    kind: str
    source: str
    trace_id: str
    data: Any = _json()
    meta: Any = _json()
    deleted: bool
    idempotency_key: str | None
    created_at: float


class Attachment(Model, table=True):
    __tablename__ = "parlant_attachments"

    id: str = Field(primary_key=True)
    session_id: str = _session(index=True)
    filename: str
    media_type: str
    content: bytes = Field(sa_type=LargeBinary)


class Received(Model, table=True):
    """One row per message taken in: the deduplication key, and what reply caps count."""

    __tablename__ = "parlant_received"
    __table_args__ = (
        Index("ix_parlant_received_channel", "channel", "received_at"),
        Index("ix_parlant_received_customer", "customer_id", "received_at"),
    )

    channel: str = Field(primary_key=True)
    message_id: str = Field(primary_key=True)
    # Set only on messages that started a turn. The key outlives a deleted customer, so that a
    # redelivery cannot bring them back.
    customer_id: str | None = Field(foreign_key="parlant_customers.id", ondelete="SET NULL")
    session_id: str | None
    received_at: float = Field(index=True)


class Skipped(Model, table=True):
    __tablename__ = "parlant_skipped"

    id: int | None = Field(default=None, primary_key=True)
    channel: str
    message_id: str
    reason: str
    sender: str = Field(index=True)
    subject: str
    address: Any = _json()
    # Set when the message is in a session all the same, waiting for a person.
    session_id: str | None = _session(index=True)
    created_at: float = Field(index=True)


class Cursor(Model, table=True):
    __tablename__ = "parlant_cursors"

    channel: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    value: Any = _json()


class OutboxEntry(Model, table=True):
    __tablename__ = "parlant_outbox"
    __table_args__ = (
        _partial_index(
            "ix_parlant_outbox_open", "channel", "lane", "id", where="closed_at IS NULL"
        ),
        Index("ix_parlant_outbox_state", "state", "id"),
    )

    id: int | None = Field(default=None, primary_key=True)
    key: str = Field(unique=True)
    kind: str
    channel: str
    thread: str
    # Entries in one lane go out in order.
    lane: str
    address: Any = _json()
    session_id: str | None = _session(index=True)
    trace_id: str | None
    offset: int
    text: str
    details: Any = _json()
    state: str
    # The parts that are out, each as {"id", "text"}.
    sent: Any = _json()
    # How many parts have ever been sent. It numbers their keys, so none is reused after a delete.
    sends: int
    # Set from just before a send until its outcome is known: the part being tried.
    in_flight: Any = _json()
    # Sends of the next part that ended with an unknown outcome, and the part as it was then.
    unknowns: int
    to_repeat: Any = _json()
    first_tried_at: float | None
    error: str | None
    created_at: float
    closed_at: float | None = Field(index=True)


class ToolCall(Model, table=True):
    """A call made for a session's latest messages. No outcome means it has not returned."""

    __tablename__ = "parlant_tool_calls"
    __table_args__ = (
        _partial_index("ix_parlant_tool_calls_approval", "approval", where="approval IS NOT NULL"),
    )

    id: str = Field(primary_key=True)
    session_id: str = _session(index=True)
    unanswered_from: int
    tool: str
    arguments: Any = _json()
    # In draft mode, until the call starts: "waiting", then "approved".
    approval: str | None
    outcome: Any = _json()


class Timer(Model, table=True):
    __tablename__ = "parlant_timers"

    id: int | None = Field(default=None, primary_key=True)
    session_id: str = _session(index=True)
    due_at: float = Field(index=True)
    utterance: Any = _json()


class Report(Model, table=True):
    __tablename__ = "parlant_reports"

    trace_id: str = Field(primary_key=True)
    session_id: str = _session(index=True)
    report: Any = _json()
    created_at: float = Field(index=True)


class Worker(Model, table=True):
    """A live process on PostgreSQL. Its leases go when it does."""

    __tablename__ = "parlant_workers"

    id: str = Field(primary_key=True)
    expires_at: float


class Lease(Model, table=True):
    __tablename__ = "parlant_leases"

    name: str = Field(primary_key=True)
    worker_id: str = Field(foreign_key="parlant_workers.id", ondelete="CASCADE", index=True)


def _table(model: type[Model]) -> Table:
    return Model.metadata.tables[str(model.__tablename__)]


customers = _table(Customer)
identities = _table(Identity)
sessions = _table(Session)
conversations = _table(Conversation)
thread_links = _table(ThreadLink)
events = _table(Event)
attachments = _table(Attachment)
received = _table(Received)
skipped = _table(Skipped)
cursors = _table(Cursor)
outbox = _table(OutboxEntry)
tool_calls = _table(ToolCall)
timers = _table(Timer)
reports = _table(Report)
workers = _table(Worker)
leases = _table(Lease)
