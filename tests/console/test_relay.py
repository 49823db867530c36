import json

import pytest

from dastream.console import relay as relays
from dastream.console.relay import Relay
from dastream.runtime.link import Message


def send(relay, topic, payload, **flags):
    relay.receive(
        Message(
            f"a/b/{topic}", payload if isinstance(payload, bytes) else json.dumps(payload).encode(), **flags
        )
    )


def payloads(frames):
    return [json.loads(frame.json)["payload"] for frame in frames]


@pytest.fixture
def relay():
    return Relay("a/b")


def test_a_page_gets_its_own_sites_messages_and_every_sites_status(relay):
    with relay.watching("hall") as page:
        send(relay, "hall/act/visitor", {"n": 1})
        send(relay, "yard/act/visitor", {"n": 2})
        send(relay, "yard/status", {"n": 3})
        assert payloads(page.take()) == [{"n": 1}, {"n": 3}]
    assert not relay.pages


def test_history_is_what_a_page_has_missed_without_partials_or_old_statuses(relay):
    send(relay, "hall/status", {"n": 0})
    send(relay, "hall/act/visitor", {"n": 1})
    seen = relay.history("hall", 0)[-1].at
    send(relay, "hall/contour/visitor", {"n": 2})
    send(relay, "hall/act/visitor", {"state": "partial"})
    send(relay, "hall/act/visitor", {"n": 3})
    send(relay, "hall/status", {"n": 4})
    assert payloads(relay.history("hall", seen)) == [{"n": 4}, {"n": 2}, {"n": 3}]


@pytest.mark.parametrize(
    "payload",
    [
        b"text",
        b"[1]",
        b'{"a": "\xff"}',
        b'{"a": 1}, {"b": 2}',
        b'{"a":' * 40_000,
        b'{"a": "%s"}' % (b"x" * 2**18),
    ],
    ids=["text", "list", "not UTF-8", "two objects", "nested", "huge"],
)
def test_what_is_no_small_json_object_is_not_relayed(relay, payload):
    send(relay, "hall/control", payload)
    assert relay.history("hall", 0) == []


def test_a_retained_act_is_not_shown_as_new(relay):
    send(relay, "hall/act/visitor", {"n": 1}, retained=True)
    assert relay.history("hall", 0) == []


def test_memory_is_bounded_and_contours_do_not_push_acts_out(relay, monkeypatch):
    monkeypatch.setattr(relays, "MEMORY_BYTES", 2000)
    send(relay, "hall/act/visitor", {"act": 1})
    with relay.watching("hall") as stuck:
        for number in range(500):
            send(relay, "hall/contour/visitor", {"n": number})
            send(relay, f"site{number}/status", {"n": number})
    history = relay.history("hall", 0)
    assert {"act": 1} in payloads(history)
    assert sum(len(frame.json) for frame in history) <= 3 * 2000
    assert stuck.overflowed
    assert sum(len(frame.json) for frame in stuck.kept) <= 2000
