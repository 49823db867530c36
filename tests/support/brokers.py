"""A real mosquitto, and a client that shares no code with ours."""

import getpass
import json
import socket
import threading
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import pytest
from paho.mqtt import client as paho

from tests.support.processes import Process
from tests.support.waiting import PATIENCE, free_port, listening, wait_until


class Mosquitto(Process):
    """It keeps sessions and retained messages over `stop()` and `start()`."""

    def __init__(self, program, folder, settings="allow_anonymous true"):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        folder.mkdir(exist_ok=True)
        config = folder / "mosquitto.conf"
        config.write_text(
            f"user {getpass.getuser()}\nset_tcp_nodelay true\nmax_queued_messages 100000\n"
            f"persistence true\npersistence_location {folder}/\nlistener {self.port} 127.0.0.1\n{settings}\n"
        )
        super().__init__([program, "-c", config], folder / "mosquitto.log")

    def is_ready(self):
        return listening(self.port)


class Received(NamedTuple):
    topic: str
    body: Any
    """The payload's JSON value, or its bytes."""
    qos: int
    retained: bool


class Subscriber:
    """Collects messages in a thread, and reconnects. A `session` name makes the broker queue for it."""

    def __init__(self, url, *filters, session="", qos=1, prepare=None):
        self.messages = []
        self.subscribed = threading.Event()
        self.client = client = paho.Client(
            paho.CallbackAPIVersion.VERSION2, session, clean_session=not session
        )
        client.on_socket_open = lambda _, __, sock: sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.on_connect = lambda *_: client.subscribe([(name, qos) for name in filters or ["dastream/#"]])
        client.on_subscribe = lambda *_: self.subscribed.set()
        client.on_disconnect = lambda *_: self.subscribed.clear()
        client.on_message = self._keep
        client.reconnect_delay_set(0.05, 0.05)
        if prepare:
            prepare(client)
        client.connect_async(urlsplit(url).hostname, urlsplit(url).port)
        client.loop_start()
        assert self.subscribed.wait(PATIENCE)

    def _keep(self, _client, _userdata, message):
        try:
            body = json.loads(message.payload)
        except (ValueError, RecursionError):
            body = message.payload
        self.messages.append(Received(message.topic, body, message.qos, message.retain))

    def publish(self, topic, body, qos=1, retain=False):
        """Send text or bytes as they are, and anything else as JSON."""
        payload = body if isinstance(body, bytes | str) else json.dumps(body)
        return self.client.publish(topic, payload, qos, retain)

    def wait(self, matches, timeout=PATIENCE):
        """The first message, old or new, that matches."""
        return wait_until(
            lambda: next(filter(matches, self.messages), None),
            lambda: f"a message; the last were {self.messages[-5:]}",
            timeout,
        )

    def events(self, kind, **fields):
        """The JSON objects so far with this `type` and these fields."""
        wanted = {"type": kind, **fields}.items()
        bodies = [message.body for message in self.messages if isinstance(message.body, dict)]
        return [body for body in bodies if all(body.get(name) == value for name, value in wanted)]

    def event(self, kind, **fields):
        """Wait for such an object, and give the latest."""
        return wait_until(
            lambda: self.events(kind, **fields), lambda: f"{kind} {fields}: {self.messages[-5:]}"
        )[-1]

    def finals(self, **fields):
        return self.events("act", state="final", **fields)

    def final(self, **fields):
        """Wait for a final act with these fields."""
        return self.event("act", state="final", **fields)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


@pytest.fixture
def make_mosquitto(program, tmp_path):
    """Makes brokers, not yet started, with the given lines of listener settings."""
    made = []

    def make(*settings):
        made.append(Mosquitto(program("mosquitto"), tmp_path / f"mosquitto-{len(made)}", *settings))
        return made[-1]

    yield make
    for broker in made:
        broker.kill()


@pytest.fixture
def mosquitto(make_mosquitto):
    return make_mosquitto().start()


@pytest.fixture
def subscriber():
    """Makes `Subscriber`s, by default to `dastream/#`."""
    made = []

    def make(url, *filters, **options):
        made.append(Subscriber(url, *filters, **options))
        return made[-1]

    yield make
    for client in made:
        client.close()
