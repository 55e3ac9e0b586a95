"""Priming the provider's prompt cache before a session's first message."""

import logging

from mapping_store import turns
from parlant_core.engine import prompts
from parlant_core.engine.catalogue import catalogue
from parlant_core.engine.context import EngineContext, Services
from parlant_core.engine.resolving import Focus
from parlant_core.engine.selection import Selection
from parlant_core.engine.toolbox import Toolbox
from parlant_core.models.chat import ChatMessage, ModelError, ModelRequest

logger = logging.getLogger(__name__)


async def warm_cache(services: Services, session_id: str) -> None:
    context = EngineContext(services, await services.database.run(turns.snapshot, session_id), "")
    agent, known = context.agent, catalogue(context.agent)
    # Tools come first in a provider's cache, so offer those that a plain turn would have.
    selection = Selection(context)
    selection.focus = Focus([rule for rule in known.standing if rule not in known.judged])
    request = ModelRequest(
        route="react",
        instructions=[prompts.prefix(agent).text],
        messages=[ChatMessage("user", "Hello")],
        tools=[tool.spec for tool in Toolbox(context, selection).offered().values()],
        max_tokens=16,
    )
    for model in agent.routes["react", agent.effort][:1]:
        try:
            await model.complete(request)
        except ModelError as error:
            logger.warning("The prompt cache stays cold: %s", error)
