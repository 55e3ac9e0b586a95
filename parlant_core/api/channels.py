"""Routes that belong to channels."""

from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request, Response

from parlant_core.channels.capabilities import HttpRequest, ServesHttp
from parlant_core.channels.inbox import Inbox
from parlant_core.channels.switchboard import Switchboard


def add_signed_routes(app: FastAPI, switchboard: Switchboard) -> list[str]:
    """Returns the paths at which a channel checks signatures, and so no admin key is needed."""
    paths = []
    for name, channel in switchboard.http_channels().items():
        paths.append(f"/channels/{name}/{channel.http_path}")
        app.add_route(paths[-1], _forwarder(channel, switchboard.inboxes[name]), ["POST"])
    return paths


def _forwarder(channel: ServesHttp, inbox: Inbox) -> Callable[[Request], Awaitable[Response]]:
    async def forward(request: Request) -> Response:
        answer = await channel.handle_http(
            HttpRequest(dict(request.headers), await request.body()), inbox
        )
        return Response(answer.body, answer.status, media_type=answer.content_type)

    return forward
