from functools import partial

import pytest

from tests.console.visitor import visiting
from tests.support.postgres import fresh_database


@pytest.fixture
def store(request, tmp_path):
    if getattr(request, "param", None) == "postgres":
        with fresh_database() as url:
            yield url
    else:
        yield tmp_path


@pytest.fixture
def start(store):
    """`async with start(*model_steps, **options) as visitor`."""
    return partial(visiting, store)


@pytest.fixture
async def visitor(start):
    async with start() as visitor:
        yield visitor
