"""Errors that a program using the toolkit may want to catch."""

from mapping_store import Conflict, NotFound, StoreError

__all__ = ["Conflict", "NotFound", "SetupError", "StoreError"]


class SetupError(Exception):
    """A setting or declaration is wrong and retrying cannot help. The message names the fix."""
