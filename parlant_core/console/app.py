"""The console's addresses."""

from starlette.responses import RedirectResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from parlant_core.api.backend import Backend
from parlant_core.console import (
    approvals,
    assets,
    conversation,
    frame,
    listing,
    login,
    operations,
    playground,
    why,
)
from parlant_core.console.guard import guarded
from parlant_core.console.visit import Handler, Refusal, Visit


async def _home(visit: Visit) -> Response:
    return RedirectResponse("/console/", 303)


async def _asset(visit: Visit) -> Response:
    return assets.response(visit.path("version"), visit.path("name"))


async def _nowhere(visit: Visit) -> Response:
    raise Refusal(404, "The console has no such page.")


_ONE = "/console/conversations/{id}"
_PUBLIC: list[tuple[str, str, Handler]] = [
    ("GET", "/", _home),
    ("GET", "/console", _home),
    ("GET", "/console/static/{version}/{name}", _asset),
    ("GET", "/console/login", login.show),
    ("POST", "/console/login", login.sign_in),
]
_SIGNED_IN: list[tuple[str, str, Handler]] = [
    ("GET", "/console/", listing.show_inbox),
    ("GET", "/console/menu", frame.show_menu),
    ("GET", _ONE, conversation.show),
    ("GET", _ONE + "/files/{file}", conversation.download),
    ("POST", _ONE + "/take-over", conversation.take_over),
    ("POST", _ONE + "/give-back", conversation.give_back),
    ("POST", _ONE + "/reply", conversation.reply),
    ("POST", _ONE + "/say", playground.say),
    ("POST", _ONE + "/drafts/{key}/approve", approvals.approve_draft),
    ("POST", _ONE + "/drafts/{key}/discard", approvals.discard_draft),
    ("POST", _ONE + "/calls/{call}/approve", approvals.approve_call),
    ("POST", _ONE + "/calls/{call}/decline", approvals.decline_call),
    ("GET", "/console/turns/{trace}", why.show),
    ("GET", "/console/playground", playground.show),
    ("POST", "/console/playground", playground.start),
    ("GET", "/console/channels", operations.show_channels),
    ("GET", "/console/deliveries", operations.show_deliveries),
    ("POST", "/console/deliveries/{key}/retry", operations.retry),
    ("POST", "/console/deliveries/{key}/dismiss", operations.dismiss),
    ("GET", "/console/skipped", operations.show_skipped),
    ("POST", "/console/skipped/{id}/answer", operations.answer_anyway),
    ("POST", "/console/logout", login.sign_out),
    ("GET", "/{rest:path}", _nowhere),
]


def create_console(backend: Backend, admin_key: str | None) -> ASGIApp:
    """Serves `/` and everything under `/console/`."""
    routes = [
        Route(path, guarded(handler, backend, admin_key, public=public), methods=[method])
        for public, table in ((True, _PUBLIC), (False, _SIGNED_IN))
        for method, path, handler in table
    ]
    return Router(routes, redirect_slashes=False)
