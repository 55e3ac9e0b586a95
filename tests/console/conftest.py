from functools import partial

import pytest

from tests.console.visitor import visiting


@pytest.fixture
def start(tmp_path):
    """`async with start(*model_steps, **options) as visitor`."""
    return partial(visiting, tmp_path)


@pytest.fixture
async def visitor(start):
    async with start() as visitor:
        yield visitor
