"""The console's application."""

from starlette.applications import Starlette
from starlette.types import ASGIApp

from parlant_core.api.backend import Backend


def create_console(backend: Backend, admin_key: str | None) -> ASGIApp:
    """Serves `/` and everything under `/console/`."""
    return Starlette()
