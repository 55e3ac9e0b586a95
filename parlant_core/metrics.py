"""Figures for Prometheus."""

from __future__ import annotations

import time
from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from mapping_store import Database, outbox
from parlant_core.channels.records import ChannelHealth

_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 300, 3600)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._turns = Counter(
            "parlant_turns", "Turns ended", ["agent", "status"], registry=registry
        )
        self._seconds = Histogram(
            "parlant_turn_seconds",
            "How long turns took",
            ["agent"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self._tokens = Counter(
            "parlant_tokens", "Model tokens", ["agent", "kind"], registry=registry
        )

    def turn_ended(self, agent: str, status: str, seconds: float, usage: dict[str, int]) -> None:
        self._turns.labels(agent, status).inc()
        self._seconds.labels(agent).observe(seconds)
        for kind, count in usage.items():
            self._tokens.labels(agent, kind.removesuffix("_tokens")).inc(count)

    async def render(self, database: Database, channels: Sequence[ChannelHealth]) -> bytes:
        moment = CollectorRegistry()
        labels = ["channel", "state"]
        count = Gauge("parlant_outbox_entries", "Entries not sent", labels, registry=moment)
        age = Gauge(
            "parlant_outbox_age_seconds", "Age of the oldest of them", labels, registry=moment
        )
        for row in await database.run(outbox.backlog):
            count.labels(row.channel, row.state).set(row.entries)
            age.labels(row.channel, row.state).set(time.time() - row.oldest)
        state = Gauge(
            "parlant_channel_state", "1 for a channel's present state", labels, registry=moment
        )
        for channel in channels:
            state.labels(channel.name, channel.state).set(1)
        return generate_latest(self._registry) + generate_latest(moment)
