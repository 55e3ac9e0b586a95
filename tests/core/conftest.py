"""Every test that asks for `store` runs on both databases."""

import pytest

from tests.support.postgres import fresh_database


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def store(request, tmp_path, monkeypatch):
    """The URL of an empty database."""
    monkeypatch.chdir(tmp_path)
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/parlant.db"
    else:
        with fresh_database() as url:
            yield url
