from functools import partial

import pytest
import trustme


@pytest.fixture
async def host():
    from tests.email.hosts import FaultyHost

    async with FaultyHost() as host:
        yield host


@pytest.fixture
def start(tmp_path, host):
    """`async with start(*model_steps, **channel_settings) as desk`; again for a restart."""
    from tests.email.desk import open_desk

    return partial(open_desk, tmp_path, host)


@pytest.fixture
async def desk(start):
    async with start() as desk:
        yield desk


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture
def ca_file(authority, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return tmp_path / "ca.pem"
