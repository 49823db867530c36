"""A lasting link to the broker: it reconnects, subscribes again, and keeps what must not be lost."""

import asyncio
import itertools
import logging
import secrets
import ssl
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from dastream.config import MqttConfig, read_secret
from dastream.errors import DastreamError
from dastream.runtime.connection import Connection
from dastream.runtime.logs import Complaints
from dastream.runtime.outbox import Outbox, Outgoing
from dastream.runtime.retries import Backoff
from dastream.runtime.status import worker_topic

CATCH_UP_SECONDS = 5.0
"""The longest that messages count as late after connecting, should our own marker never come back."""
FLUSH_SECONDS = 3.0
BARRED_SECONDS = 300.0
"""How long a topic that the broker hangs up on is left alone."""
_SURELY_FITS_BYTES = 10_000

log = logging.getLogger(__name__)


class Message(NamedTuple):
    """What the broker delivered."""

    topic: str
    payload: bytes
    retained: bool = False
    """The broker's stored copy, sent because we subscribed."""
    late: bool = False
    """It waited on the broker while we were away."""


class Link:
    """An async context manager. It is entered at once and connects in the background.

    A filter's QoS is 1 unless it is given.
    With a `worker` name, the broker keeps its session. `will` is a topic and its retained payload.
    """

    def __init__(
        self,
        config: MqttConfig,
        filters: Sequence[str | tuple[str, int]] = (),
        on_message: Callable[[Message], None] | None = None,
        *,
        worker: str | None = None,
        will: tuple[str, bytes] | None = None,
        on_connect: Callable[[], None] | None = None,
    ) -> None:
        self.connected = asyncio.Event()
        """Set while subscribed."""
        self.tried = asyncio.Event()
        """Set once it has connected, or has failed to at every node."""
        self.problem: str | None = None
        """Why there is no connection, and what to do about it."""
        self.refused: list[str] = []
        """Filters that the broker would not subscribe us to."""
        self.receiving = True
        """While false, messages are left unacknowledged, for the session's next holder."""
        self.connections = 0
        self.dropped = 0
        """QoS 1 messages that a full outbox pushed out, or that the broker would not take."""
        self.quiet = False
        """Leave it to the caller to report `problem`."""
        self._config, self._will, self._address = config, will, config.address
        self._on_message, self._on_connect = on_message, on_connect
        self._tls = _tls_context(config) if config.address.tls else None
        self._password = (
            read_secret(config.password_file) if config.password_file else config.address.password
        )
        self._session = worker and f"{config.prefix.replace('/', '-')}-{worker}"
        self._marker_topic = worker and worker_topic(config.prefix, worker, "marker")
        filters = [*filters, self._marker_topic] if self._marker_topic else filters
        self._filters = [(each, 1) if isinstance(each, str) else each for each in filters]
        self._marker = b""
        self._late_until = 0.0
        self._connection: Connection | None = None
        self._outbox = Outbox(config.outbox)
        self._barred: dict[str, float] = {}
        self._flushed = asyncio.Event()
        self._complaints = Complaints(log)

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._stay_connected())
        return self

    async def __aexit__(self, *_: object) -> None:
        self.receiving = False
        if self.backlog and self._connection:
            self._flushed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._flushed.wait(), FLUSH_SECONDS)
        if self.backlog:
            log.warning("%d messages never reached the broker at %s", self.backlog, self._address)
        while not self._task.done():  # before Python 3.12, `wait_for` can swallow a cancellation
            self._task.cancel()
            await asyncio.wait([self._task], timeout=0.1)

    @property
    def backlog(self) -> int:
        """QoS 1 messages that the broker has not yet acknowledged."""
        return len(self._outbox)

    def publish(self, topic: str, payload: bytes, qos: int = 1, retain: bool = False) -> None:
        """Send now if possible. If not, QoS 1 waits its turn in the outbox and QoS 0 is dropped."""
        if self._barred and time.monotonic() < self._barred.get(topic, 0):
            self.dropped += qos
        elif qos:
            if self._outbox.add(Outgoing(topic, payload, retain)):
                self.dropped += 1
                self._complaints.add("outbox", "the outbox is full: dropping its oldest messages")
            self._flow()
        elif self._connection and not self._outbox.waiting and not self._connection.congested:
            self._connection.send(topic, payload, retain, qos=0)

    def _flow(self) -> None:
        if connection := self._connection:
            self._outbox.flow(lambda message: connection.send(*message))
        if not self._outbox:
            self._flushed.set()

    def _give_up(self, message: Outgoing) -> None:
        """Or this one message would hold up every site's for ever."""
        self.dropped += 1
        log.error(
            "the broker hangs up on a message to %r: check its size limit, ACL and rules for names",
            message.topic,
        )
        if len(message.payload) < _SURELY_FITS_BYTES:  # so it is the topic
            now = time.monotonic()
            self._barred = {topic: until for topic, until in self._barred.items() if until > now}
            self._barred[message.topic] = now + BARRED_SECONDS

    def _receive(self, topic: str, payload: bytes, retained: bool, resumed: bool) -> bool:
        if topic == self._marker_topic:
            if payload == self._marker:
                self._late_until = 0.0
        elif self.receiving and self._on_message:
            late = resumed and time.monotonic() < self._late_until
            try:
                self._on_message(Message(topic, payload, retained, late))
            except Exception as error:  # the messages behind it must still be served
                self._complaints.bug(error)
        return self.receiving

    async def _stay_connected(self) -> None:
        backoff = Backoff()
        nodes = self._config.nodes
        for attempt in itertools.count(1):
            self._address = nodes[(attempt - 1) % len(nodes)]
            try:
                await self._serve(backoff)
            except (OSError, ValueError) as error:  # ValueError: a host name that cannot be one
                self.problem = f"no connection to the broker at {self._address} ({error}): {_remedy(error)}"
                if not self.quiet:
                    self._complaints.add(self.problem, f"{self.problem}; retrying")
                if attempt >= len(nodes):
                    self.tried.set()
            except Exception as error:  # or we would be deaf for good, and look well
                self._complaints.bug(error)
            await backoff.wait()

    async def _serve(self, backoff: Backoff) -> None:
        connection = Connection(
            self._config,
            self._address,
            self._tls,
            self._password,
            self._session,
            self._will,
            self._receive,
            self._flow,
        )
        self._marker, self._late_until = secrets.token_hex(8).encode(), float("inf")
        async with connection.opened(self._filters) as self.refused:
            for name in self.refused:
                self._complaints.add(
                    name, f"the broker refuses a subscription to {name}: allow it in its ACL"
                )
            if self._marker_topic and connection.resumed:
                # The broker delivers in order, so whatever precedes this marker had been waiting.
                self._late_until = time.monotonic() + CATCH_UP_SECONDS
                connection.send(self._marker_topic, self._marker)
            if self.problem:
                line = f"connected to the broker at {self._address}"
                self._complaints.add(f"after {self.problem}", line, logging.INFO)
            self._connection, self.problem = connection, None
            self.connections += 1
            backoff.reset()
            try:
                self._flow()
                self.connected.set()
                self.tried.set()
                if self._on_connect:
                    self._on_connect()
                await connection.lost()
            finally:
                self.connected.clear()
                self._connection = None
                if refused := self._outbox.rewind():
                    self._give_up(refused)


def _tls_context(config: MqttConfig) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
        if config.cert_file:
            context.load_cert_chain(config.cert_file, config.key_file, password=str)  # never prompt
    except OSError as error:
        files = ", ".join(str(path) for path in (config.ca_file, config.cert_file, config.key_file) if path)
        raise DastreamError(
            f"cannot load {files} ({error.strerror}): give readable PEM files, the key without a passphrase"
        ) from error
    return context


def _remedy(error: Exception) -> str:
    cause = str(error).lower()
    if "certificate" in cause:
        return "check mqtt.ca_file, and that the broker's certificate names this host"
    if "authorized" in cause or "password" in cause:
        return "check mqtt.username and mqtt.password_file"
    if "closed the connection" in cause or "ssl" in cause or "reset" in cause:
        return "check mqtt:// against mqtts://, and whether it wants mqtt.cert_file"
    if "disconnect" in cause:
        return "if it is still running, check that no other worker has this one's name"
    return "start it, or correct its address"
