import pytest

import parlant_core as p
from parlant_core.testing import ScriptedModel, serving
from tests.api.rest import rest
from tests.support.channels import Plain


class Routed(Plain):
    http_path = "events"

    async def handle_http(self, request, inbox):
        return p.HttpResponse(202, request.body.decode())


async def test_without_a_key_only_the_servers_own_machine_and_pages_are_answered(api):
    port = api.base_url.port
    for headers in ({}, {"Host": f"localhost:{port}"}, {"Origin": f"http://127.0.0.1:{port}"}):
        assert (await api.get("/agents", headers=headers)).status_code == 200
    foreign = [
        {"Host": "shop.example"},
        {"Host": "localhost.shop.example"},
        {"Host": "["},
        {"Origin": "https://shop.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"X-Forwarded-For": "192.0.2.1"},
    ]
    for headers in foreign:
        response = await api.post("/customers", json={"name": "Eve"}, headers=headers)
        assert response.status_code == 403, headers
    assert [customer["id"] for customer in await api.read("/customers")] == ["guest"]


async def test_with_a_key_everything_but_health_needs_it(tmp_path):
    async with rest(tmp_path, key="sesame") as api:
        assert (await api.get("/healthz")).status_code == 200
        for path in (
            "/agents",
            "/changes",
            "/metrics",
            "/docs",
            "/openapi.json",
            "/sessions/x/events",
            "/x",
        ):
            assert (await api.get(path)).status_code == 401
        for wrong in ("Bearer sesam", "Basic sesame", "sesame", "Bearer"):
            assert (await api.get("/agents", headers={"Authorization": wrong})).status_code == 401
        headers = {"Authorization": "Bearer sesame", "Host": "shop.example"}
        assert (await api.get("/agents", headers=headers)).status_code == 200


async def test_serving_beyond_loopback_needs_a_key(tmp_path):
    with pytest.raises(p.SetupError, match="PARLANT_ADMIN_API_KEY"):
        async with serving(tmp_path, model=ScriptedModel(), host="0.0.0.0"):
            pass


async def test_a_channel_route_brings_a_generated_key_that_survives_a_restart(tmp_path, caplog):
    file = tmp_path / "admin-api-key"
    async with rest(tmp_path, channel=Routed()) as api:
        key = file.read_text()
        assert (await api.get("/agents")).status_code == 401
        response = await api.post("/channels/chat/events", content=b"signed")
        assert (response.status_code, response.text) == (202, "signed")
    assert file.stat().st_mode & 0o777 == 0o600
    assert str(file) in caplog.text and key not in caplog.text
    async with rest(tmp_path, channel=Routed()) as api:
        assert (await api.get("/agents", headers={"Authorization": f"Bearer {key}"})).is_success


async def test_a_body_past_the_limit_is_413_whether_or_not_its_length_is_declared(api):
    async def chunks():
        for _ in range(33):
            yield b" " * 2**16

    for path in ("/customers", f"{await api.session()}/events"):
        for content in (b" " * (2**21 + 1), chunks()):
            response = await api.post(path, content=content)
            assert response.status_code == 413
            assert "2,097,152" in response.json()["detail"]
