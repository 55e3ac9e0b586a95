"""Writing what a remote server did into a mirror, and queueing what the channel must hear."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from mapping_store import alerts, attachments, events, mirrors, outbox, replies
from mapping_store.alerts import Alerts
from mapping_store.common import new_id
from mapping_store.mirrors import Link, Mirror
from mapping_store.session_log import Log, writing

_AGENT = {"id": None, "display_name": "Agent"}


@dataclass(frozen=True)
class Finished:
    offset: int
    status: str
    text: str = ""
    files: Sequence[attachments.NewFile] = ()
    handoff: str | None = None
    is_notice: bool = False
    """Fixed words that leave the customer's messages unanswered."""
    remote_trace: str | None = None
    """Set where the server can take the reply back."""


@dataclass(frozen=True)
class OperatorMessage:
    text: str
    name: str | None
    """None when they wrote as the agent."""
    files: Sequence[attachments.NewFile] = ()


@dataclass(frozen=True)
class News:
    items: Sequence[Finished | OperatorMessage]
    read: int
    unfinished_from: int
    turn_running: bool
    mode: str | None = None
    """Set if it has changed there."""
    if_owed: Finished | None = None
    """Set if the server is certainly idle: how to end a turn that is still expected of it."""


def take_in(connection: Connection, seen: Mirror, news: News, to_team: Alerts) -> Link | None:
    """Queue the news and move the offset together. None if the mirror has changed since `seen`."""
    with writing(connection, seen.session.id) as log:
        if (log["next_offset"], log["mode"]) != (seen.session.next_offset, seen.session.mode):
            return None
        link = replace(seen.link, read=news.read, unfinished_from=news.unfinished_from)
        if news.mode == "auto":
            log.give_back()
            # Stock Parlant leaves a waiting message unanswered until it is asked.
            answering = link.to_our_server or news.turn_running
            link = replace(link, mode="auto", asked=log["open_trace"] if answering else None)
        for item in news.items:
            if isinstance(item, OperatorMessage):
                _add_operator_message(log, item)
            else:
                link = _end_turn(log, link, item, to_team)
        if news.mode == "manual" and link.mode == "auto":
            _follow_takeover(log, seen, to_team)
            link = replace(link, mode="manual", asked=None)
        if news.if_owed and link.asked and log["open_trace"]:
            link = _stop_expecting(log, link, news.if_owed, to_team)
        mirrors.keep(log, link)
        return link


def give_up(connection: Connection, seen: Mirror, failure: Finished, to_team: Alerts) -> None:
    """End the open turn here, since the server will not. `seen.link` may skip messages."""
    with writing(connection, seen.session.id) as log:
        link = seen.link
        if log["open_trace"]:
            link = _end_turn(log, link, replace(failure, offset=link.posted + 1), to_team)
        elif failure.handoff:
            alerts.about_session(connection, to_team, new_id(), failure.handoff, log.id)
        mirrors.keep(log, link)


def hand_off(connection: Connection, session_id: str, reason: str, to_team: Alerts) -> None:
    with writing(connection, session_id) as log:
        _hand_off(log, reason, to_team)


def report_delay(
    connection: Connection, session_id: str, words: str, reason: str, to_team: Alerts
) -> None:
    """Tell customer and team, once, that a turn is held up. It stays owed."""
    with writing(connection, session_id) as log:
        trace_id = log["open_trace"]
        if trace_id and log["state"].get("delay_reported") != trace_id:
            log.set(state=log["state"] | {"delay_reported": trace_id})
            _add_notice(log, words)
            alerts.about_session(connection, to_team, f"delay {trace_id}", reason, session_id)


def _end_turn(log: Log, link: Link, turn: Finished, to_team: Alerts) -> Link:
    failed = turn.status == "error"
    is_current = turn.offset > link.posted
    link = replace(link, asked=None) if is_current else link
    if failed and log["unanswered_from"] is None:
        return link
    answers = is_current and not mirrors.unsent(log.connection, log.id, link)
    trace_id = (answers and log["open_trace"]) or new_id()
    files = attachments.add(log.connection, log.id, turn.files)
    if turn.text or files:
        data = {"message": turn.text, "participant": _AGENT, "attachments": files}
        meta = {"notice": turn.is_notice, "remote_trace": turn.remote_trace}
        log.append("message", "ai_agent", trace_id, data, meta)
        if answers and not turn.is_notice:
            log.set(unanswered_from=None)
    last = log.status(trace_id, turn.status)
    if answers:
        log.set(open_trace=None)
    if turn.handoff and not failed:
        log.hand_off()
        link = replace(link, mode="manual", asked=None)
    elif turn.handoff and log["mode"] == "auto" and not log["open_trace"]:
        log.hand_off(until_next_message=True)
    log.flush()
    replies.queue(
        log.connection,
        to_team,
        log.id,
        trace_id,
        offset=last.offset,
        text=turn.text,
        attachments=files,
        handoff=turn.handoff,
    )
    return link


def _stop_expecting(log: Log, link: Link, failure: Finished, to_team: Alerts) -> Link:
    log.flush()
    if events.matching(log.connection, log.id, kinds=["message"])[-1].source != "human_agent":
        return _end_turn(log, link, replace(failure, offset=link.posted + 1), to_team)
    # A person answered there, during a takeover that was over before we looked.
    log.cancel_turn()
    log.set(unanswered_from=None)
    return replace(link, asked=None)


def _follow_takeover(log: Log, seen: Mirror, to_team: Alerts) -> None:
    if not seen.link.to_our_server:
        # Stock Parlant does not say whether a tool or a person did this, so assume nobody knows.
        _hand_off(log, "the session was put in manual mode", to_team)
        return
    log.take_over()
    if log["unanswered_from"] is not None:
        where = seen.conversation
        alerts.flag_for_person(
            log.connection, to_team, new_id(), where.channel, where.address, log.id
        )


def _hand_off(log: Log, reason: str, to_team: Alerts) -> None:
    was_waiting = bool(log["open_trace"])
    log.hand_off()
    alerts.about_session(log.connection, to_team, new_id(), reason, log.id)
    if was_waiting and not to_team.flags:
        _add_notice(log, to_team.handed_off)


def _add_notice(log: Log, words: str) -> None:
    data = {"message": words, "participant": _AGENT}
    event = log.append("message", "ai_agent", new_id(), data, {"notice": True})
    outbox.add_for_event(log.connection, outbox.Kind.NOTICE, event, words, {})


def _add_operator_message(log: Log, message: OperatorMessage) -> None:
    data = {"message": message.text, "participant": {"id": None, "display_name": message.name}}
    files = attachments.add(log.connection, log.id, message.files)
    event = log.append("message", "human_agent", new_id(), data | {"attachments": files})
    details = {"operator": message.name, "attachments": files}
    outbox.add_for_event(log.connection, outbox.Kind.OPERATOR, event, message.text, details)
