import socket
from contextlib import contextmanager, suppress

from tests.support.waiting import PATIENCE


@contextmanager
def bare_client(url):
    with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), PATIENCE) as sock:
        sock.sendall(b"\x10\x0d\x00\x04MQTT\x04\x02\x00\x3c\x00\x01x")
        assert sock.recv(4) == b"\x20\x02\x00\x00"
        yield sock


def read_to_the_end(sock):
    size = 0
    with suppress(ConnectionResetError):
        while data := sock.recv(2**20):
            size += len(data)
    return size


def test_the_embedded_broker_gives_a_client_only_its_own_retained_messages(service, subscriber):
    url = service("--no-audio").url
    subscriber(url).event("status")
    client = subscriber(url, "other/#")
    client.publish("other/topic", "x")
    client.wait(lambda message: message.topic == "other/topic")
    assert len(client.messages) == 1


def test_the_embedded_broker_cuts_off_a_huge_packet_and_a_stalled_subscriber(service, subscriber):
    running = service("--no-audio")
    client = subscriber(running.url)
    with bare_client(running.url) as sock:
        sock.sendall(b"\x30\xff\xff\xff\x7f\x00\x01t")  # the start of 256 MiB
        assert read_to_the_end(sock) == 0
    with bare_client(running.url) as sock:
        sock.sendall(b"\x82\x06\x00\x01\x00\x01t\x00")
        assert sock.recv(5) == b"\x90\x03\x00\x01\x00"
        for _ in range(40):
            client.publish("t", bytes(1_000_000))
        client.publish("dastream/hall/transcript/visitor", "hello")
        client.final(text="hello")
        assert read_to_the_end(sock) < 30_000_000
    assert running.stop() == 0
    assert len(running.log.splitlines()) == 1
