import pytest


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("parlant_core.backoff.delay", lambda failures, **limits: 0.02)
