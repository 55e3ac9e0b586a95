"""Signing in with the admin key, and out."""

from starlette.responses import RedirectResponse, Response

from parlant_core.console import credentials
from parlant_core.console.visit import Visit

_HOME = "/console/"


async def show(visit: Visit) -> Response:
    next_page = _within_console(visit.query("next"))
    if not visit.admin_key or credentials.is_signed_in(visit.cookie, visit.admin_key):
        return RedirectResponse(next_page, 303)
    return visit.page("login.html", next=next_page, wrong=False)


async def sign_in(visit: Visit) -> Response:
    next_page = _within_console(visit.form.get("next", ""))
    if visit.admin_key:
        if not credentials.same(visit.form.get("key", "").strip(), visit.admin_key.strip()):
            return visit.page("login.html", 401, next=next_page, wrong=True)
        # A new cookie would outdate the forms of a tab that has signed in already.
        if not credentials.is_signed_in(visit.cookie, visit.admin_key):
            visit.cookie = credentials.signed_in(visit.admin_key)
    return RedirectResponse(next_page, 303)


async def sign_out(visit: Visit) -> Response:
    visit.cookie = credentials.anonymous()
    return RedirectResponse("/console/login", 303)


def _within_console(address: str) -> str:
    return address if address.startswith(_HOME) else _HOME
