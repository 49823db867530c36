import asyncio
from contextlib import asynccontextmanager

import aiohttp
import pytest

from dastream.config import ConsoleConfig, MqttConfig
from dastream.console import server
from dastream.errors import DastreamError


@pytest.fixture
def visit(mosquitto):
    """Runs a coroutine function with a client of a new console."""

    @asynccontextmanager
    async def console(**options):
        async with (
            server.serve(ConsoleConfig("127.0.0.1:0", **options), MqttConfig(broker=mosquitto.url)) as url,
            aiohttp.ClientSession(url, cookie_jar=aiohttp.CookieJar(unsafe=True)) as client,
        ):
            yield client

    async def run(test, **options):
        async with console(**options) as client:
            await test(client)

    return lambda test, **options: asyncio.run(run(test, **options))


async def status(client, path, **headers):
    async with client.get(path, headers=headers) as response:
        return response.status


async def refusal(client, **options):
    with pytest.raises(aiohttp.WSServerHandshakeError) as error:
        await client.ws_connect("/feed", **options)
    return error.value.status


def test_the_pages_are_served_under_a_policy_that_allows_only_themselves(visit):
    async def test(client):
        for path in ("/", "/head", "/reservation"):
            async with client.get(path) as response:
                assert response.content_type == "text/html"
                assert "default-src 'self'" in response.headers["Content-Security-Policy"]
        assert await status(client, "/server.py") == 404

    visit(test)


def test_other_origins_and_hosts_are_refused(visit):
    async def test(client):
        for origin in ("http://shop.example", "http://127.0.0.1:1", "null"):
            assert await refusal(client, origin=origin) == 403
        rebound = {"Host": "shop.example", "Origin": "http://shop.example"}
        assert await refusal(client, headers=rebound) == 403
        for host in ("shop.example", "localhost.shop.example", "127.0.0.1.shop.example", "a:b"):
            assert await status(client, "/", Host=host) == 403
        assert await status(client, "/", Host="localhost:8080", Origin="http://localhost:8080") == 200

    visit(test)


@pytest.mark.parametrize("token", [None, ""])
def test_an_address_beyond_loopback_needs_a_token(tmp_path, token):
    (tmp_path / "token").write_text("\n")
    config = ConsoleConfig("0.0.0.0:0", None if token is None else tmp_path / "token")
    with pytest.raises(DastreamError, match="token_file"):
        asyncio.run(server.serve(config, MqttConfig()).__aenter__())


def test_a_token_is_asked_for_once_and_leaves_the_address(visit, tmp_path):
    (tmp_path / "token").write_text("sesame\n")

    async def test(client):
        assert (
            await status(client, "/") == await status(client, "/?token=guess") == await refusal(client) == 403
        )
        async with client.get("/head?mode=mirror&token=sesame") as response:
            assert (response.status, response.url.path_qs) == (200, "/head?mode=mirror")
        async with client.ws_connect("/feed") as socket:
            assert (await socket.receive_json())["history"]
        assert await refusal(client, origin="http://shop.example") == 403

    visit(test, token_file=tmp_path / "token")


def test_a_busy_port_gets_a_clear_error(mosquitto):
    serving = server.serve(ConsoleConfig(f"127.0.0.1:{mosquitto.port}"), MqttConfig(broker=mosquitto.url))
    with pytest.raises(DastreamError, match="cannot listen"):
        asyncio.run(serving.__aenter__())


def test_a_page_can_publish_controls_but_cannot_forge_acts(visit, mosquitto, subscriber):
    outside = subscriber(mosquitto.url)

    async def test(client):
        async with client.ws_connect("/feed?site=hall") as socket:
            while not (await socket.receive_json())["broker"]:
                pass
            await socket.send_json({"topic": "hall/control", "payload": {"type": "start_dialog"}})
            while not (frames := (await socket.receive_json())["frames"]):
                pass
            assert (frames[0]["topic"], frames[0]["payload"]) == ("hall/control", {"type": "start_dialog"})
        for topic in ("hall/act/visitor", "#/control", "hall/transcript/a/b", "hall/transcript/\0"):
            async with client.ws_connect("/feed") as socket:
                await socket.send_json({"topic": topic, "payload": {}})
                async for _ in socket:
                    pass
                assert socket.close_code == aiohttp.WSCloseCode.POLICY_VIOLATION

    visit(test)
    outside.event("start_dialog")
    assert [message.topic for message in outside.messages] == ["dastream/hall/control"]


def test_pages_past_the_limit_are_refused(visit, monkeypatch):
    monkeypatch.setattr(server, "MAX_PAGES", 1)

    async def test(client):
        async with client.ws_connect("/feed"):
            assert await refusal(client) == 503

    visit(test)
