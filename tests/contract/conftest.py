import pytest

from parlant_core import backoff
from parlant_core.channels import sender


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    """The fakes recover at once, and their history does not lag."""
    monkeypatch.setattr(sender, "_HISTORY_LAG_SECONDS", 0.05)
    monkeypatch.setattr(backoff, "delay", lambda failures, **limits: 0.05)
