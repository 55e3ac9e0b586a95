import os
from pathlib import Path

import pytest

NEEDS = {
    "dovecot": "Dovecot (Debian's dovecot-imapd)",
    "chromium": "Chromium on the PATH",
    "postgres": "PostgreSQL at TEST_POSTGRES_URL",
    "download": "a model download",
    "parlant": "stock Parlant in an environment of its own",
}


def pytest_configure(config):
    for name, need in NEEDS.items():
        config.addinivalue_line("markers", f"{name}: needs {need}")


def pytest_collection_modifyitems(items):
    enabled = os.environ.get("TEST_WITH", "").split(",")
    for name, need in NEEDS.items():
        if name not in enabled and "all" not in enabled:
            skip = pytest.mark.skip(reason=f"needs {need}; set TEST_WITH={name}")
            for item in items:
                if item.get_closest_marker(name):
                    item.add_marker(skip)


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    """Keep a developer's own keys and servers out of every test."""
    prefixes = ("PARLANT_", "OPENAI_", "ANTHROPIC_", "AZURE_")
    prefixes += ("EMAIL_", "SLACK_", "DISCORD_", "WEBHOOK_", "TELEGRAM_")
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)


@pytest.fixture
def shared():
    """The folder of public data sets beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the public data sets in a folder named shared beside the checkout")
    return folder
