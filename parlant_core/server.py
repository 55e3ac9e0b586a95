"""Wiring and lifetime: the only place that knows every part."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Self

from mapping_store import Database, commands, customers
from mapping_store.common import Row
from parlant_core.agents.agent import Agent, Prompts
from parlant_core.agents.options import (
    CompositionMode,
    Moderation,
    OutputMode,
    PreambleConfiguration,
    PromptSection,
)
from parlant_core.agents.rulebook import Rulebook
from parlant_core.agents.rules import Rule
from parlant_core.api import access
from parlant_core.api.backend import Backend
from parlant_core.api.listener import HttpListener
from parlant_core.channels.binding import Binding
from parlant_core.channels.contract import Channel, Destination
from parlant_core.channels.inbox import Identify
from parlant_core.channels.switchboard import Switchboard
from parlant_core.container import Container
from parlant_core.current import Current
from parlant_core.directory import Directory
from parlant_core.discovery.embedders import Embedder, LocalEmbedder
from parlant_core.effort import Effort
from parlant_core.engine.catalogue import catalogue
from parlant_core.engine.compaction import Compacter
from parlant_core.engine.context import Services
from parlant_core.engine.hooks import CompassHooks
from parlant_core.engine.judging import Judge
from parlant_core.engine.report import turn_logger
from parlant_core.engine.review import Reviewer
from parlant_core.engine.scheduler import Scheduler
from parlant_core.engine.tool_runner import ToolRunner
from parlant_core.engine.warming import warm_cache
from parlant_core.errors import SetupError
from parlant_core.housekeeping import keep_house
from parlant_core.lifetime import GRACE_SECONDS, Lifetime
from parlant_core.link import ChannelOutlet
from parlant_core.logs import log_to_stderr
from parlant_core.metrics import Metrics
from parlant_core.models.routing import ModelChoice, ModelFactory, main_model
from parlant_core.notices import Notices
from parlant_core.sessions.store import SessionStore
from parlant_core.settings import ServerSettings
from parlant_core.site import Site
from parlant_core.tasks import result_of
from parlant_core.text import slug

if TYPE_CHECKING:
    from parlant_core.discovery.index import Index

logger = logging.getLogger(__name__)


class Server(Directory, Lifetime):
    """The `async with` block configures. Leaving it serves until SIGINT, SIGTERM or `stop`."""

    current = Current("server")

    def __init__(
        self,
        host: str | None = None,
        port: int | None = None,
        database_url: str | None = None,
        model: ModelChoice | None = None,
        model_url: str | None = None,
        admin_api_key: str | None = None,
        initialize_container: Callable[[Container], Awaitable[object]] | None = None,
        *,
        models: Mapping[str, ModelChoice] | None = None,
        embedder: Embedder | None = None,
        max_model_requests: int = 128,
        retention_days: float | None = None,
        lease_seconds: float = 15,
    ) -> None:
        """`models` routes kinds of work to other models. docs/configuration.md has the rest."""
        self._settings = ServerSettings.load(
            host=host,
            port=port,
            database_url=database_url,
            model_url=model_url,
            admin_api_key=admin_api_key or None,
            retention_days=retention_days,
        )
        database = Database(self._settings.database_url.get_secret_value(), lease_seconds)
        Lifetime.__init__(self)
        Directory.__init__(self, database, Switchboard(database, self._stop_with), self._warm_cache)
        self._model = model
        self._models = dict(models or {})
        self._embedder = embedder or LocalEmbedder()
        self._initialize_container = initialize_container
        self._model_factory = ModelFactory(
            self._resources, self._settings.model_url, self._settings.model_api_key
        )
        self._metrics = Metrics()

        self.url: str | None = None
        """Where the REST API listens, once it does."""
        self.logger = turn_logger
        """Lines logged here during a turn also go into its report."""
        self.container = Container()
        for part in (CompassHooks(), SessionStore(database), Judge(), Reviewer(), Compacter()):
            self.container[type(part)] = part
        self._services = Services(
            self,
            database,
            self.container,
            ChannelOutlet(database, self._switchboard),
            self._agents,
            self._groups,
            ToolRunner(database),
            asyncio.Semaphore(max_model_requests),
            self._metrics.turn_ended,
        )
        self._scheduler = Scheduler(self._services)

    async def __aenter__(self) -> Self:
        log_to_stderr()
        access.require_key_beyond_loopback(self._settings)
        try:
            selectors = self._models
            if self._model or "*" not in selectors:
                selectors = selectors | {"*": main_model(self._settings, self._model)}
            self._routes = await self._model_factory.routes(selectors, {})
            await self._database.open()
            self._resources.push_async_callback(self._database.close)
            await self._database.run(customers.ensure, commands.GUEST_ID, "Guest")
            if self._initialize_container:
                await result_of(self._initialize_container(self.container))
        except BaseException:
            await self._resources.aclose()
            raise
        return self

    async def _open(self) -> None:
        for agent in self._agents.values():
            if catalogue(agent).searchable:
                await agent.rulebook.index()
        sessions, switchboard = self.container[SessionStore], self._switchboard
        has_routes = bool(switchboard.http_channels())
        key = access.admin_key(self._settings, self._database.folder, required=has_routes)
        backend = Backend(
            self, self._database, sessions, self._scheduler, switchboard, self.metrics
        )
        site = Site(backend, key)
        if has_routes:
            _ = site.api  # A platform's first event will not wait for it to be built.
        listener = HttpListener(site, self._settings.host, self._settings.port)
        self.url = listener.url

        # These unwind in reverse. The port outlives running tools, which may be calling it.
        self._resources.push_async_callback(listener.stop)
        self._resources.callback(sessions.end_waits)
        self._resources.push_async_callback(switchboard.stop, GRACE_SECONDS)
        self._resources.push_async_callback(self._scheduler.stop, GRACE_SECONDS)
        await listener.start()
        if url_file := self._database.url_file:
            url_file.touch(mode=0o600)
            url_file.write_text(listener.url)
        await switchboard.start()
        await self._scheduler.start()
        self._scheduler.in_background(keep_house(self._database, self._settings.retention_days))
        logger.info("Serving at %s", self.url)

    async def create_agent(
        self,
        name: str,
        description: str = "",
        *,
        id: str | None = None,
        output_mode: OutputMode = OutputMode.BLOCK,
        preamble_config: PreambleConfiguration | None = None,
        composition_mode: CompositionMode = CompositionMode.FLUID,
        effort: Effort = Effort.MEDIUM,
        max_steps: int = 15,
        message_review: bool = False,
        tool_review: bool = False,
        moderation: Moderation = Moderation.AUTO,
        rule_budget: int = 16_000,
        warm_cache: bool = False,
        models: Mapping[str, ModelChoice] | None = None,
        prompts: Prompts | None = None,
        notices: Notices | None = None,
    ) -> Agent:
        """docs/agents.md explains each setting."""
        id = id or slug(name)
        if id in self._agents:
            raise SetupError(f"another agent has the id {id!r}")
        if not isinstance(preamble_config, PreambleConfiguration | None):
            raise SetupError("preamble_config takes a call, as in PreambleConfiguration.default()")
        if max_steps < 1:
            raise SetupError("max_steps must be at least 1")
        self._agents[id] = Agent(
            id=id,
            name=name,
            description=description,
            output_mode=OutputMode(output_mode),
            preamble_config=preamble_config or PreambleConfiguration.discourage(),
            composition_mode=CompositionMode(composition_mode),
            effort=Effort(effort),
            max_steps=max_steps,
            message_review=message_review,
            tool_review=tool_review,
            moderation=Moderation(moderation),
            rule_budget=rule_budget,
            warm_cache=warm_cache,
            prompts={PromptSection(name): text for name, text in (prompts or {}).items()},
            notices=notices or Notices(),
            routes=await self._model_factory.routes(models or {}, self._routes),
            rulebook=Rulebook(self._build_index),
        )
        return self._agents[id]

    async def add_channel(
        self,
        channel: Channel,
        *,
        agent: Agent,
        identify: Identify | None = None,
        handoff_to: Destination | None = None,
        draft_mode: bool = False,
    ) -> None:
        """Have an agent answer a channel.

        `identify` maps a verified `Author` to the program's own customer id, or to None.
        `handoff_to` is where the team hears of conversations that need a person.
        In `draft_mode`, replies and consequential tool calls wait for a person's approval.
        """
        if self._started:
            raise SetupError("add channels before the server starts")
        binding = Binding(channel, agent.id, agent.notices, handoff_to, draft_mode=draft_mode)
        self._switchboard.add(binding, identify)

    async def metrics(self) -> bytes:
        """In Prometheus's text format."""
        return await self._metrics.render(self._database, await self.channel_health())

    def _warm_cache(self, session: Row) -> None:
        if self._agents[session.agent_id].warm_cache:
            self._scheduler.in_background(warm_cache(self._services, session.id))

    async def _build_index(self, rules: Sequence[Rule]) -> Index:
        from parlant_core.discovery.index import Entry, Index

        entries = [Entry(rule.id, rule.subject, rule.signals, rule.anti_signals) for rule in rules]
        return await Index.build(entries, self._embedder, self._database.folder / "rule-vectors")
