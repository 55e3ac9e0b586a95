"""The channel's reply address: where an answer goes, and which mail to flag."""

from typing import Required, TypedDict


class Location(TypedDict):
    validity: int
    uid: int
    fingerprint: str


class Route(TypedDict, total=False):
    """A destination for handoff notices has only `to`."""

    to: Required[str]
    name: str
    cc: list[str]
    reply_from: str
    subject: str
    message_id: str
    references: list[str]
    thread_index: str
    location: Location


def is_destination(route: Route) -> bool:
    return "location" not in route
