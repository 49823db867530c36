"""One connection to a broker. The only module that knows aiomqtt and paho.

aiomqtt connects, subscribes and keeps alive. Its message iterator and `publish` cost a task and several
turns of the loop a message, so those two paths go straight to the paho client inside it.
"""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, cast

import aiomqtt
from paho.mqtt.client import MQTT_ERR_PROTOCOL

from dastream.config import Address, MqttConfig

MAX_MESSAGE_BYTES = 2**20
_READ_BYTES = 2**16
_KEPT_BYTES = MAX_MESSAGE_BYTES + 2 * _READ_BYTES  # with any topic, enough to show that it is too long

Receiver = Callable[[str, bytes, bool, bool], bool]
"""Gets a topic, a payload, its retain flag and `resumed`, and says whether to acknowledge it."""


def acknowledge_at_once(sock: Any) -> None:
    """A peer with Nagle's algorithm on holds its next packet for the 40 ms that we would delay an ACK."""
    if hasattr(socket, "TCP_QUICKACK"):
        with suppress(OSError):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


class Connection(aiomqtt.Client):
    """Hands over each message in the turn of the loop that read it, and writes without waiting."""

    resumed = False
    """The broker still had our session."""

    def __init__(
        self,
        config: MqttConfig,
        address: Address,
        tls: ssl.SSLContext | None,
        password: str | None,
        session: str | None,
        will: tuple[str, bytes] | None,
        receive: Receiver,
        after_read: Callable[[], None],
    ) -> None:
        super().__init__(
            address.host,
            address.port,
            username=config.address.username or config.username,
            password=password,
            identifier=session,
            clean_session=not (session and config.persistent),
            will=aiomqtt.Will(*will, qos=1, retain=True) if will else None,
            keepalive=config.keepalive,
            timeout=config.keepalive,
            tls_context=tls,
            max_inflight_messages=0,  # the link keeps the window
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )
        self._receive, self._after_read = receive, after_read
        self._arrived: list[Any] = []
        self._unread = bytearray()
        self._paho = cast("Any", self._client)
        self._paho.disable_logger()
        self._paho.manual_ack_set(True)
        self._paho.on_publish = None
        self._paho.on_socket_register_write = None  # without it, paho writes at once
        self._over = False
        for outcome in (self._connected, self._disconnected):  # asyncio logs a failure that nobody has read
            outcome.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._recv, self._paho._sock_recv = self._paho._sock_recv, self._buffered_recv

    @asynccontextmanager
    async def opened(self, filters: list[tuple[str, int]]) -> AsyncIterator[list[str]]:
        """Connect and subscribe, giving the filters that were refused. Failure is a `ConnectionError`."""
        try:
            await self.__aenter__()
            granted: Sequence[Any] = await self.subscribe(filters) if filters else []
            yield [name for (name, _), code in zip(filters, granted, strict=True) if code.is_failure]
        except aiomqtt.MqttError as error:
            raise ConnectionError(str(error)) from None
        finally:
            if self._paho.is_connected():
                self._paho.disconnect()
            self._paho._sock_close()
            self._over, self._paho.on_socket_close = True, None

    async def lost(self) -> None:
        """Wait until the connection breaks, which raises."""
        await asyncio.shield(self._disconnected)
        raise ConnectionError("disconnected")

    @property
    def congested(self) -> bool:
        """Whether the socket has yet to take something that was sent."""
        return bool(self._paho.want_write())

    def send(self, topic: str, payload: bytes, retain: bool = False, qos: int = 1) -> Callable[[], bool]:
        """Publish, and return a test of whether the broker has acknowledged it."""
        info = self._paho.publish(topic, payload, qos, retain)
        self._finish_writing()
        return lambda: info.rc == 0 and info.is_published()

    def _finish_writing(self) -> None:
        if self._paho.want_write() and self._paho.socket():
            self._loop.add_writer(self._paho.socket().fileno(), self._paho.loop_write)

    def _buffered_recv(self, size: int) -> bytes:
        """paho asks for a packet in three or more pieces; this makes one system call of them."""
        if not self._unread:
            # MQTT 3.1.1 cannot refuse a huge message, so its excess is thrown away as it comes.
            del self._paho._in_packet["packet"][_KEPT_BYTES:]
            self._unread += self._recv(_READ_BYTES)
        piece = bytes(self._unread[:size])
        del self._unread[:size]
        return piece

    def _read(self) -> None:
        paho = self._paho
        try:
            paho.loop_read()
            while self._unread and paho.socket():
                paho.loop_read()
        except Exception:  # paho cannot go on after a packet that it failed to parse
            paho._loop_rc_handle(MQTT_ERR_PROTOCOL)
        arrived, self._arrived = self._arrived, []
        # Acknowledgements wait until the answers have left.
        taken = [
            m
            for m in arrived
            if self._receive(m._topic.decode(errors="replace"), m.payload, m.retain, self.resumed)
        ]
        for message in taken:
            paho.ack(message.mid, message.qos)
        self._finish_writing()
        self._after_read()
        if paho.socket():
            acknowledge_at_once(paho.socket())

    def _on_socket_open(self, client: Any, userdata: Any, sock: Any) -> None:
        self._loop.call_soon_threadsafe(self._watch, sock)  # from the thread that connects

    def _watch(self, sock: Any) -> None:
        if self._over:  # we left while that thread was still at it
            self._paho._sock_close()
        elif self._paho.socket() is sock:
            self._loop.add_reader(sock.fileno(), self._read)
            self._misc_task = self._loop.create_task(self._misc_loop())

    def _on_connect(
        self, client: Any, userdata: Any, flags: Any, reason: Any, properties: Any = None
    ) -> None:
        self.resumed = flags.session_present
        super()._on_connect(client, userdata, flags, reason, properties)

    def _on_disconnect(
        self, client: Any, userdata: Any, flags: Any, reason: Any, properties: Any = None
    ) -> None:
        failure = aiomqtt.MqttError("it closed the connection")
        # aiomqtt would sit out its timeout for an answer that cannot come.
        awaited: list[asyncio.Future[Any]] = [self._connected, *self._pending_subscribes.values()]
        for answer in awaited:
            if not answer.done():
                answer.set_exception(failure)
        if not self._connected.cancelled():  # aiomqtt would raise the cancellation here
            super()._on_disconnect(client, userdata, flags, reason, properties)

    def _on_message(self, client: Any, userdata: Any, message: Any) -> None:
        self._arrived.append(message)
