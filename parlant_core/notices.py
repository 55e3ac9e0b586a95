"""The fixed words that a customer gets when no model writes the message."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Notices:
    handed_off: str = "I've passed this to a colleague, who will take it from here."
    nobody_available: str = "I can't bring a colleague into this conversation, but I'm still here."
    failed: str = "Sorry, I can't answer right now because of a technical problem."
    gave_up: str = "Sorry, I wasn't able to help with that."
    not_taken: str = "Sorry, I can't take this message"
    """Followed by the reason in brackets."""
    not_attached: str = "Could not attach"
    """Followed by the file names."""
