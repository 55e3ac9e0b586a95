"""What the routes work with."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from mapping_store import Database
from parlant_core.channels.switchboard import Switchboard
from parlant_core.directory import Directory
from parlant_core.engine.scheduler import Scheduler
from parlant_core.sessions.store import SessionStore


@dataclass(frozen=True)
class Backend:
    directory: Directory
    database: Database
    sessions: SessionStore
    scheduler: Scheduler
    switchboard: Switchboard
    metrics: Callable[[], Awaitable[bytes]]
