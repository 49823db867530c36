"""The embedded broker, for a machine that has none. It listens on loopback only."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker
from amqtt.errors import BrokerError

from dastream.errors import DastreamError
from dastream.runtime.connection import MAX_MESSAGE_BYTES, acknowledge_at_once

MAX_PACKET_BYTES = 8 * MAX_MESSAGE_BYTES
"""A client that sends more in one packet, or falls further behind in reading, is disconnected."""


class _Reader(StreamReaderAdapter):
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        super().__init__(reader)
        self._transport, self._socket = writer.transport, writer.get_extra_info("socket")

    async def read(self, n: int = -1) -> bytes:
        if n > MAX_PACKET_BYTES:
            self._transport.abort()
            raise asyncio.IncompleteReadError(b"", n)
        data = await super().read(n)
        if n > 1:  # the rest of a packet, not a byte of its header
            acknowledge_at_once(self._socket)
        return data

    def hang_up(self) -> None:
        self._transport.close()
        self._reader.feed_eof()


class _Writer(StreamWriterAdapter):
    async def drain(self) -> None:
        # amqtt would keep a waiting task for every message that a stalled subscriber has not read.
        transport = self._writer.transport
        if transport.get_write_buffer_size() > MAX_PACKET_BYTES:
            transport.abort()
        self.is_closed |= transport.is_closing()


class _Broker(Broker):
    @property
    def port(self) -> int:
        server: Any = self._servers["default"].instance
        return int(server.sockets[0].getsockname()[1])

    async def stream_connected(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, listener_name: str
    ) -> None:
        try:
            await self._client_connected(listener_name, _Reader(reader, writer), _Writer(writer))
        except (asyncio.CancelledError, Exception):
            pass  # whatever a client sent or however it left, asyncio would log it as our failure
        finally:
            writer.close()

    async def _stop_handler(self, handler: Any) -> None:
        # amqtt waits for its cancelled reader, but before Python 3.12 a packet that comes just then makes
        # the reader miss the cancellation.
        if handler.reader:
            handler.reader.hang_up()
        await super()._stop_handler(handler)

    async def _publish_retained_messages_for_subscription(self, subscription: Any, session: Any) -> None:
        # amqtt sends a new client the retained messages that match anybody's filters.
        if any(holder is session for holder, _ in self._subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)


@asynccontextmanager
async def embedded_broker(port: int) -> AsyncIterator[str]:
    """Run a broker and give its URL. Port 0 takes any free one."""
    for name in ("amqtt", "transitions"):  # they log a traceback when a client merely leaves
        logging.getLogger(name).setLevel(logging.CRITICAL)
    broker = _Broker(
        {
            "listeners": {"default": {"type": "tcp", "bind": f"127.0.0.1:{port}"}},
            "session_expiry_interval": 60,
            "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
        }
    )
    try:
        await broker.start()
    except BrokerError as error:
        cause = os.strerror(getattr(error.__cause__, "errno", None) or 0)
        raise DastreamError(
            f"the embedded broker cannot listen on port {port} ({cause}): "
            f"if a broker runs there, use --broker mqtt://127.0.0.1:{port}; otherwise choose another --port"
        ) from error
    try:
        yield f"mqtt://127.0.0.1:{broker.port}"
    finally:
        await broker.shutdown()
