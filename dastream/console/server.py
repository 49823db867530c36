"""Serves the pages, and joins each one's WebSocket to the broker."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web
from yarl import URL

from dastream.config import ConsoleConfig, MqttConfig, host_and_port, read_secret
from dastream.console import PAGES
from dastream.console.guard import HEADERS, guard, is_loopback
from dastream.console.relay import Frame, Frames, Relay
from dastream.errors import DastreamError
from dastream.runtime.link import Link

MAX_PAGES = 64
MAX_REQUEST_BYTES = 2**14
REQUEST_SECONDS = 0.02
"""The least time between two messages of one page."""

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_WRITABLE = re.compile(r"[^/+#$][^/+#]*/(control|demo/play|transcript/[^/+#]+)")


class _Request(msgspec.Struct):
    """What a page publishes. The topic has no prefix."""

    topic: str
    payload: dict[str, Any]


@asynccontextmanager
async def serve(
    config: ConsoleConfig, mqtt: MqttConfig, sounds: Mapping[str, bytes] | None = None
) -> AsyncIterator[str]:
    """Serve the pages while the context lasts, and give their address. `sounds` are MP3 files by name."""
    assert config.listen is not None
    host, port = host_and_port(config.listen)
    token = read_secret(config.token_file) if config.token_file else None
    if not token and not is_loopback(host):
        raise DastreamError(f"a console on {host} is open to the network: set console.token_file")
    relay = Relay(mqtt.prefix)
    link = Link(mqtt, relay.filters, relay.receive)
    link.quiet = True  # the service reports the same broker's problems
    app = web.Application(middlewares=[guard(token)])
    sockets = _Sockets(relay, link, mqtt.prefix)
    app.router.add_get("/feed", sockets.open)
    _add_files(app, sounds or {})
    app.on_response_prepare.append(_add_headers)
    app.on_shutdown.append(sockets.close)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1.0)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise DastreamError(
                f"the console cannot listen on {config.listen} ({error.strerror}): choose another address"
            ) from error
        async with link:
            with suppress(TimeoutError):  # so that a page misses nothing that follows the start
                await asyncio.wait_for(link.tried.wait(), 2.0)
            yield str(URL.build(scheme="http", host=host, port=runner.addresses[0][1], path="/"))
    finally:
        await runner.cleanup()


def _add_files(app: web.Application, sounds: Mapping[str, bytes]) -> None:
    files = {f"/{name}.mp3": (sound, "audio/mpeg") for name, sound in sounds.items()}
    for path in PAGES.iterdir():
        if path.suffix in _TYPES and path.stem != "report":
            route = f"/{path.name}".removesuffix("index.html").removesuffix(".html")
            files[route] = path.read_bytes(), _TYPES[path.suffix]

    async def send(request: web.Request) -> web.Response:
        body, content_type = files[request.path]
        return web.Response(body=body, content_type=content_type)

    app.router.add_routes(web.get(route, send) for route in files)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


class _Sockets:
    """The open pages. Each gets `{"history", "broker", "frames"}` objects, the first with what it missed."""

    def __init__(self, relay: Relay, link: Link, prefix: str) -> None:
        self._relay, self._link, self._prefix = relay, link, prefix
        self._open: set[web.WebSocketResponse] = set()

    async def open(self, request: web.Request) -> web.WebSocketResponse:
        if len(self._relay.pages) >= MAX_PAGES:
            raise web.HTTPServiceUnavailable(text=f"{MAX_PAGES} pages are open already.")
        site = request.query.get("site")
        try:
            after = float(request.query.get("after", -math.inf))
        except ValueError:
            raise web.HTTPBadRequest(text="`after` must be a Unix time.") from None
        socket = web.WebSocketResponse(heartbeat=20, max_msg_size=MAX_REQUEST_BYTES, compress=False)
        history = self._relay.history(site, after)
        with self._relay.watching(site) as page:
            await socket.prepare(request)
            self._open.add(socket)
            sending = asyncio.create_task(self._send(socket, history, page))
            try:
                await self._publish(socket)
            finally:
                sending.cancel()
                self._open.discard(socket)
        return socket

    async def close(self, app: web.Application) -> None:
        await asyncio.gather(*(each.close(code=WSCloseCode.GOING_AWAY, drain=False) for each in self._open))

    async def _send(self, socket: web.WebSocketResponse, history: list[Frame], page: Frames) -> None:
        with suppress(ConnectionError):
            await socket.send_frame(self._batch(history, history=True), WSMsgType.TEXT)
            while not page.overflowed:
                await socket.send_frame(self._batch(page.take(), history=False), WSMsgType.TEXT)
                with suppress(TimeoutError):  # an empty batch tells the page that we are still here
                    async with asyncio.timeout(2.0):
                        await page.filled.wait()
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER)  # it catches up when it reconnects

    def _batch(self, frames: list[Frame], history: bool) -> bytes:
        raw = [msgspec.Raw(frame.json) for frame in frames]
        return msgspec.json.encode(
            {"history": history, "broker": self._link.connected.is_set(), "frames": raw}
        )

    async def _publish(self, socket: web.WebSocketResponse) -> None:
        async for message in socket:
            try:
                request = msgspec.json.decode(message.data, type=_Request)
            except (ValueError, TypeError, RecursionError):
                request = None
            if not request or not request.topic.isprintable() or not _WRITABLE.fullmatch(request.topic):
                await socket.close(code=WSCloseCode.POLICY_VIOLATION, message=b"no transcript or control")
                return
            self._link.publish(f"{self._prefix}/{request.topic}", msgspec.json.encode(request.payload))
            await asyncio.sleep(REQUEST_SECONDS)
