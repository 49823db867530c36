import asyncio
import gc
import signal
import tracemalloc
from pathlib import Path

import pytest

from dastream.config import MqttConfig
from dastream.runtime.connection import MAX_MESSAGE_BYTES
from dastream.runtime.link import Link
from tests.support.waiting import eventually, wait_until


def open_files():
    return len(list(Path("/proc/self/fd").iterdir()))


def bodies(client):
    return [message.body for message in client.messages]


def test_a_broker_that_is_down_at_the_start_gets_the_newest_of_the_outbox_in_order(
    mosquitto, subscriber, caplog
):
    client = subscriber(mosquitto.url, "out", session="front-end")
    mosquitto.stop()

    async def main():
        async with Link(MqttConfig(broker=mosquitto.url, outbox=1500)) as link:
            await link.tried.wait()
            for number in range(2000):
                link.publish("out", b"%d" % number)
                link.publish("out", b'"a partial"', qos=0)
            assert (link.backlog, link.dropped) == (1500, 500)
            await asyncio.to_thread(mosquitto.start)
            await link.connected.wait()

    asyncio.run(main())
    wait_until(lambda: 1999 in bodies(client))
    assert bodies(client) == list(range(500, 2000))
    assert caplog.text.count("start it, or correct its address") == 1


def test_a_broker_that_is_silently_gone_is_noticed_and_what_it_never_took_is_sent_again(
    mosquitto, subscriber
):
    received = []

    async def main():
        async with Link(MqttConfig(broker=mosquitto.url, keepalive=1), ["in"], received.append) as link:
            await link.connected.wait()
            mosquitto.send(signal.SIGSTOP)
            link.publish("in", b"into the void")
            await eventually(lambda: link.problem)
            mosquitto.kill()
            await asyncio.to_thread(mosquitto.start)
            await eventually(lambda: received)

    asyncio.run(main())
    assert [message.payload for message in received] == [b"into the void"]


def test_only_what_waited_on_the_broker_is_late(mosquitto, subscriber):
    client = subscriber(mosquitto.url)
    received = []

    async def attend(count):
        async with Link(MqttConfig(broker=mosquitto.url), ["in"], received.append, worker="w") as link:
            await link.connected.wait()
            link.publish("in", b"live")
            await eventually(lambda: len(received) == count)

    asyncio.run(attend(1))
    for _ in range(100):
        sent = client.publish("in", b"waited")
    sent.wait_for_publish()
    asyncio.run(attend(102))
    assert [(m.payload, m.late) for m in received] == [
        (b"live", False),
        *100 * [(b"waited", True)],
        (b"live", False),
    ]


def test_a_huge_message_is_cut_short_as_it_arrives_and_the_next_is_whole(mosquitto, subscriber):
    client = subscriber(mosquitto.url)
    received = []

    async def main():
        async with Link(MqttConfig(broker=mosquitto.url), ["in"], received.append) as link:
            await link.connected.wait()
            client.publish("in", bytes(20_000_000)).wait_for_publish()
            client.publish("in", b"next")
            tracemalloc.start()
            await eventually(lambda: len(received) == 2)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            assert peak < 8_000_000

    asyncio.run(main())
    assert len(received[0].payload) > MAX_MESSAGE_BYTES
    assert received[1].payload == b"next"


def test_a_failing_receiver_is_logged_without_its_words_and_gets_the_next_message(mosquitto, caplog):
    received = []

    def receive(message):
        received.append(message)
        raise KeyError(message.payload)

    async def main():
        async with Link(MqttConfig(broker=mosquitto.url), ["in"], receive) as link:
            await link.connected.wait()
            link.publish("in", b"my secret")
            link.publish("in", b"my secret")
            await eventually(lambda: len(received) == 2)

    asyncio.run(main())
    assert "KeyError" in caplog.text
    assert "secret" not in caplog.text


def test_a_message_that_makes_the_broker_hang_up_does_not_block_the_rest(make_mosquitto, subscriber, caplog):
    broker = make_mosquitto("allow_anonymous true\nmax_packet_size 2000").start()
    client = subscriber(broker.url, "#")

    async def main():
        async with Link(MqttConfig(broker=broker.url)) as link:
            for topic, payload in (("a", b"1"), ("a", bytes(20_000)), ("b", bytes(3000)), ("a", b"2")):
                link.publish(topic, payload)
            await eventually(lambda: not link.backlog)
            link.publish("b", b"3")  # a short message was refused there, so the topic is in doubt
            link.publish("a", b"4")
            assert link.dropped == 3

    asyncio.run(main())
    wait_until(lambda: 4 in bodies(client))
    assert list(dict.fromkeys(bodies(client))) == [1, 2, 4]
    assert "hangs up on a message to 'a'" in caplog.text


@pytest.mark.filterwarnings("error")
def test_leaving_at_any_moment_of_connecting_is_quiet_and_leaves_no_socket_open(mosquitto, caplog):
    async def main():
        for turns in range(60):
            async with Link(MqttConfig(broker=mosquitto.url), ["in"]):
                for _ in range(turns):
                    await asyncio.sleep(0.0001 * (turns % 2))
        await eventually(lambda: open_files() <= before + 3)  # the loop has three

    gc.collect()
    before = open_files()
    asyncio.run(main())
    gc.collect()
    assert caplog.text == ""


@pytest.mark.parametrize(
    "answer", [b"HTTP/1.1 400 Bad Request\r\n\r\n", b"\x20\x02\x00\x00\x32\x01\x00", b"\x20\x02\x00\xff"]
)
def test_a_server_that_does_not_speak_mqtt_is_one_line_and_is_tried_again(answer, caplog):
    visits = []

    async def greet(reader, writer):
        visits.append(await reader.read(100))
        writer.write(answer)
        writer.close()

    async def main():
        async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
            url = f"mqtt://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            async with Link(MqttConfig(broker=url), ["in"]):
                await eventually(lambda: len(visits) > 1)

    asyncio.run(main())
    assert caplog.messages
    assert all(line.startswith("no connection to the broker") for line in caplog.messages)
