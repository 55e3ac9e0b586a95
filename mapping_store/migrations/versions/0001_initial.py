"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "parlant_cursors",
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("channel", "name"),
    )
    op.create_table(
        "parlant_customers",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("meta", sa.JSON(), nullable=False),
        sa.Column("groups", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_parlant_customers_created_at", "parlant_customers", ["created_at"])
    op.create_table(
        "parlant_thread_links",
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("link", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("channel", "link"),
    )
    op.create_index("ix_parlant_thread_links_thread", "parlant_thread_links", ["channel", "thread"])
    op.create_table(
        "parlant_workers",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("expires_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "parlant_identities",
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("identity", sa.String(), nullable=False),
        sa.Column("customer_id", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["customer_id"], ["parlant_customers.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("channel", "identity"),
    )
    op.create_index("ix_parlant_identities_customer_id", "parlant_identities", ["customer_id"])
    op.create_table(
        "parlant_leases",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("worker_id", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["worker_id"], ["parlant_workers.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_index("ix_parlant_leases_worker_id", "parlant_leases", ["worker_id"])
    op.create_table(
        "parlant_received",
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("message_id", sa.String(), nullable=False),
        sa.Column("customer_id", sa.String(), nullable=True),
        sa.Column("session_id", sa.String(), nullable=True),
        sa.Column("received_at", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["customer_id"], ["parlant_customers.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("channel", "message_id"),
    )
    op.create_index("ix_parlant_received_channel", "parlant_received", ["channel", "received_at"])
    op.create_index(
        "ix_parlant_received_customer", "parlant_received", ["customer_id", "received_at"]
    )
    op.create_index("ix_parlant_received_received_at", "parlant_received", ["received_at"])
    op.create_table(
        "parlant_sessions",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("agent_id", sa.String(), nullable=False),
        sa.Column("customer_id", sa.String(), nullable=False),
        sa.Column("channel", sa.String(), nullable=True),
        sa.Column("title", sa.String(), nullable=True),
        sa.Column("mode", sa.String(), nullable=False),
        sa.Column("resumes_on_message", sa.Boolean(), nullable=False),
        sa.Column("meta", sa.JSON(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("state", sa.JSON(), nullable=False),
        sa.Column("next_offset", sa.Integer(), nullable=False),
        sa.Column("open_trace", sa.String(), nullable=True),
        sa.Column("utterance", sa.JSON(), nullable=False),
        sa.Column("due_at", sa.Float(), nullable=False),
        sa.Column("unanswered_from", sa.Integer(), nullable=True),
        sa.Column("unannounced_trace", sa.String(), nullable=True),
        sa.Column("taken_over_at", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("modified_at", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["customer_id"], ["parlant_customers.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_parlant_sessions_channel", "parlant_sessions", ["channel", "modified_at"])
    op.create_index("ix_parlant_sessions_created_at", "parlant_sessions", ["created_at"])
    op.create_index("ix_parlant_sessions_customer_id", "parlant_sessions", ["customer_id"])
    op.create_index("ix_parlant_sessions_mode", "parlant_sessions", ["mode", "modified_at"])
    op.create_index("ix_parlant_sessions_modified_at", "parlant_sessions", ["modified_at"])
    op.create_index(
        "ix_parlant_sessions_owed",
        "parlant_sessions",
        ["id"],
        sqlite_where=sa.text("open_trace IS NOT NULL OR unannounced_trace IS NOT NULL"),
        postgresql_where=sa.text("open_trace IS NOT NULL OR unannounced_trace IS NOT NULL"),
    )
    op.create_table(
        "parlant_attachments",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("session_id", sa.String(), nullable=False),
        sa.Column("filename", sa.String(), nullable=False),
        sa.Column("media_type", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["parlant_sessions.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_parlant_attachments_session_id", "parlant_attachments", ["session_id"])
    op.create_table(
        "parlant_conversations",
        sa.Column("session_id", sa.String(), nullable=False),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.Column("customer_id", sa.String(), nullable=False),
        sa.Column("address", sa.JSON(), nullable=False),
        sa.Column("url", sa.String(), nullable=True),
        sa.Column("public", sa.Boolean(), nullable=False),
        sa.Column("verified", sa.Boolean(), nullable=False),
        sa.Column("active_at", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["parlant_sessions.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("session_id"),
        sa.UniqueConstraint("channel", "thread", "customer_id", name="uq_parlant_conversations"),
    )
    op.create_index(
        "ix_parlant_conversations_recent", "parlant_conversations", ["channel", "active_at"]
    )
    op.create_table(
        "parlant_events",
        sa.Column("session_id", sa.String(), nullable=False),
        sa.Column("offset", sa.Integer(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("source", sa.String(), nullable=False),
        sa.Column("trace_id", sa.String(), nullable=False),
        sa.Column("data", sa.JSON(), nullable=False),
        sa.Column("meta", sa.JSON(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.Column("idempotency_key", sa.String(), nullable=True),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["parlant_sessions.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("session_id", "offset"),
    )
    op.create_index(
        "ix_parlant_events_idempotency",
        "parlant_events",
        ["session_id", "idempotency_key"],
        unique=True,
        sqlite_where=sa.text("idempotency_key IS NOT NULL"),
        postgresql_where=sa.text("idempotency_key IS NOT NULL"),
    )
    op.create_index(
        "ix_parlant_events_trace", "parlant_events", ["session_id", "trace_id", "offset"]
    )
    op.create_table(
        "parlant_outbox",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("thread", sa.String(), nullable=False),
        sa.Column("lane", sa.String(), nullable=False),
        sa.Column("address", sa.JSON(), nullable=False),
        sa.Column("session_id", sa.String(), nullable=True),
        sa.Column("trace_id", sa.String(), nullable=True),
        sa.Column("offset", sa.Integer(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("sent", sa.JSON(), nullable=False),
        sa.Column("sends", sa.Integer(), nullable=False),
        sa.Column("in_flight", sa.JSON(), nullable=False),
        sa.Column("unknowns", sa.Integer(), nullable=False),
        sa.Column("to_repeat", sa.JSON(), nullable=False),
        sa.Column("first_tried_at", sa.Float(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("closed_at", sa.Float(), nullable=True),
        sa.ForeignKeyConstraint(["session_id"], ["parlant_sessions.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key"),
    )
    op.create_index("ix_parlant_outbox_closed_at", "parlant_outbox", ["closed_at"])
    op.create_index(
        "ix_parlant_outbox_open",
        "parlant_outbox",
        ["channel", "lane", "id"],
        sqlite_where=sa.text("closed_at IS NULL"),
        postgresql_where=sa.text("closed_at IS NULL"),
    )
    op.create_index("ix_parlant_outbox_session_id", "parlant_outbox", ["session_id"])
    op.create_index("ix_parlant_outbox_state", "parlant_outbox", ["state", "id"])
    op.create_table(
        "parlant_reports",
        sa.Column("trace_id", sa.String(), nullable=False),
        sa.Column("session_id", sa.String(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["parlant_sessions.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("trace_id"),
    )
    op.create_index("ix_parlant_reports_created_at", "parlant_reports", ["created_at"])
    op.create_index("ix_parlant_reports_session_id", "parlant_reports", ["session_id"])
    op.create_table(
        "parlant_skipped",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("message_id", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("sender", sa.String(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("address", sa.JSON(), nullable=False),
        sa.Column("session_id", sa.String(), nullable=True),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["parlant_sessions.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_parlant_skipped_created_at", "parlant_skipped", ["created_at"])
    op.create_index("ix_parlant_skipped_sender", "parlant_skipped", ["sender"])
    op.create_index("ix_parlant_skipped_session_id", "parlant_skipped", ["session_id"])
    op.create_table(
        "parlant_timers",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("session_id", sa.String(), nullable=False),
        sa.Column("due_at", sa.Float(), nullable=False),
        sa.Column("utterance", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["parlant_sessions.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_parlant_timers_due_at", "parlant_timers", ["due_at"])
    op.create_index("ix_parlant_timers_session_id", "parlant_timers", ["session_id"])
    op.create_table(
        "parlant_tool_calls",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("session_id", sa.String(), nullable=False),
        sa.Column("unanswered_from", sa.Integer(), nullable=False),
        sa.Column("tool", sa.String(), nullable=False),
        sa.Column("arguments", sa.JSON(), nullable=False),
        sa.Column("approval", sa.String(), nullable=True),
        sa.Column("outcome", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["session_id"], ["parlant_sessions.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "ix_parlant_tool_calls_approval",
        "parlant_tool_calls",
        ["approval"],
        sqlite_where=sa.text("approval IS NOT NULL"),
        postgresql_where=sa.text("approval IS NOT NULL"),
    )
    op.create_index("ix_parlant_tool_calls_session_id", "parlant_tool_calls", ["session_id"])
