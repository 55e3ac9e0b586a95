import pytest

from tests.api.rest import rest


@pytest.fixture
async def api(tmp_path):
    async with rest(tmp_path) as client:
        yield client
