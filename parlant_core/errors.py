"""Errors that a program using the toolkit may want to catch."""


class SetupError(Exception):
    """A setting or declaration is wrong and retrying cannot help. The message names the fix."""


class NotFound(LookupError):
    """No agent, customer, session or other resource has that id."""


class Conflict(Exception):
    """The id is taken, or the resource is in no state for this request."""
