"""The email channel."""

from parlant_adapters.email.reading import is_automated, new_text

__all__ = ["is_automated", "new_text"]
