"""What stands in front of every page: who may see it, who may change things, and failures."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl, quote, urlencode

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from parlant_core.api import access
from parlant_core.api.backend import Backend
from parlant_core.console import credentials
from parlant_core.console.visit import Handler, Refusal, Visit
from parlant_core.errors import Conflict, NotFound, StoreError
from parlant_core.limits import MAX_REQUEST_BYTES
from parlant_core.text import storable

logger = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, browsers would post our own forms with the Origin "null".
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_STATUS = {NotFound: 404, Conflict: 409, StoreError: 503}


def guarded(
    handler: Handler, backend: Backend, admin_key: str | None, *, public: bool
) -> Callable[[Request], Awaitable[Response]]:
    """A public page needs no login and no form token. Every other check applies to it too."""

    async def endpoint(request: Request) -> Response:
        held = credentials.read(request)
        visit = Visit(request, backend, admin_key, held or credentials.anonymous())
        response = await _answer(visit, handler, public)
        if visit.cookie != held and response.status_code < 400 and _is_page(request):
            credentials.write(request, response, visit.cookie)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return endpoint


async def _answer(visit: Visit, handler: Handler, public: bool) -> Response:
    request, key = visit.request, visit.admin_key
    try:
        if not key and (refused := access.refusal(dict(request.scope["headers"]), None)):
            raise Refusal(*refused)
        if request.method == "POST":
            visit.form = await _read_form(request)
        if key and not public and not credentials.is_signed_in(visit.cookie, key):
            return _ask_to_sign_in(visit)
        if request.method == "POST":
            _require_own_page(visit, needs_token=not public)
        return await handler(visit)
    except Refusal as refusal:
        return _failure(visit, refusal.status, str(refusal))
    except (NotFound, Conflict, StoreError) as error:
        status = next(code for kind, code in _STATUS.items() if isinstance(error, kind))
        return _failure(visit, status, str(error))
    except ClientDisconnect:
        return _failure(visit, 400, "The request ended early.")
    except Exception:
        logger.exception("The console could not answer %r", request.scope["path"])
        return _failure(visit, 500, "Something went wrong. The server's log has the cause.")


def _is_page(request: Request) -> bool:
    """Only pages set the cookie: `/` is outside its path, and a proxy may cache a static file."""
    path: str = request.scope["path"]
    return path.startswith("/console/") and not path.startswith("/console/static/")


def _ask_to_sign_in(visit: Visit) -> Response:
    scope = visit.request.scope
    if visit.by_script or scope["method"] == "POST":
        raise Refusal(401, "You are signed out. Sign in, then try again.")
    here = f"{quote(scope['path'])}?{scope['query_string'].decode('latin-1')}".removesuffix("?")
    return RedirectResponse(f"/console/login?{urlencode({'next': here})}", 303)


def _require_own_page(visit: Visit, *, needs_token: bool) -> None:
    """The login form has the key for proof, and its token would lapse when another tab signs in."""
    site = visit.request.headers.get("sec-fetch-site", "same-origin")
    has_token = credentials.same(visit.form.get("csrf", ""), credentials.csrf_token(visit.cookie))
    if site != "same-origin" or (needs_token and not has_token):
        raise Refusal(403, "This form is out of date or came from another site. Reload the page.")


async def _read_form(request: Request) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise Refusal(413, f"The form is larger than {MAX_REQUEST_BYTES:,} bytes.")
    try:
        fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True, max_num_fields=20)
    except ValueError:
        raise Refusal(400, "The form has too many fields.") from None
    return {name: storable(value).replace("\r\n", "\n") for name, value in fields}


def _failure(visit: Visit, status: int, reason: str) -> Response:
    reason = storable(reason[:1].upper() + reason[1:].removesuffix(".") + ".")
    if visit.by_script:
        return JSONResponse({"error": reason}, status)
    return visit.page(
        "error.html", status, reason=reason, code=status, typed=visit.form.get("text")
    )
