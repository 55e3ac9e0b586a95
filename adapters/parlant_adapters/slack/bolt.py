"""The Bolt app that both transports feed. It answers 200 only once an event is stored."""

import logging
from collections.abc import Awaitable, Callable

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp, AsyncBoltContext, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult

from parlant_adapters.slack.api import Api, Json, library_logger
from parlant_core.channels import HttpRequest, HttpResponse, Inbox

logger = logging.getLogger(__name__)


def build_app(
    api: Api, signing_secret: str, store: Callable[[Json, Inbox | None], Awaitable[None]]
) -> AsyncApp:
    """`store` gets an inbox with the events that come over HTTP."""

    async def authorize() -> AuthorizeResult:
        # Bolt's own version calls auth.test, and acknowledges the event if that call fails.
        return AuthorizeResult(enterprise_id=None, team_id=None)

    # Middleware runs before the acknowledgement, and sees the payloads that no listener would.
    async def receive(body: Json, context: AsyncBoltContext) -> BoltResponse:
        try:
            await store(body, context.get("inbox"))
        except Exception as error:
            logger.warning("Slack is to send an event again, as it was not stored: %r", error)
            return BoltResponse(status=503)
        return BoltResponse(status=200)

    app = AsyncApp(
        name="parlant-channels",
        client=api.client,
        signing_secret=signing_secret,
        authorize=authorize,
        process_before_response=True,
        ignoring_self_events_enabled=False,
        logger=library_logger,
    )
    app.use(receive)
    return app


async def answer_http(app: AsyncApp, request: HttpRequest, inbox: Inbox) -> HttpResponse:
    try:
        parsed = AsyncBoltRequest(
            body=request.body.decode(), headers=dict(request.headers), context={"inbox": inbox}
        )
    except Exception:
        # Bolt picks the body apart before it checks the signature, so anything can be in it.
        return HttpResponse(400, "The body is not a Slack event.")
    response = await app.async_dispatch(parsed)
    if response.status == 401:
        logger.warning(
            "Refused a Slack event for its signature. If Slack sent it, check signing_secret"
            " (SLACK_SIGNING_SECRET) and this machine's clock."
        )
    content_type = response.first_headers().get("content-type", "text/plain")
    return HttpResponse(response.status, response.body, content_type)
