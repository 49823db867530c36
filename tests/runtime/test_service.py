import json
import signal
import subprocess

import pytest

from tests.support.service import DASTREAM
from tests.support.waiting import free_port, wait_until

TRANSCRIPT = "dastream/hall/transcript/visitor"


def test_a_transcript_on_the_embedded_broker_comes_back_as_acts_and_then_its_turn(service, subscriber):
    client = subscriber(service("--no-audio", "--site", "hall").url)
    client.publish(TRANSCRIPT, {"text": "Is it", "final": False})
    client.publish(TRANSCRIPT, {"text": "Is it direct?", "final": True, "id": "t1"})
    turn = client.event("turn_ended")
    assert " ".join(act["text"] for act in turn["acts"]) == "Is it direct?"
    assert turn["acts"] == client.finals()
    assert client.events("act", state="partial")
    assert {(m.topic, m.body["type"]) for m in client.messages if m.topic != TRANSCRIPT} >= {
        ("dastream/hall/dialog", "dialog_started"),
        ("dastream/hall/act/visitor", "act"),
        ("dastream/hall/turn/visitor", "turn_ended"),
        ("dastream/hall/status", "status"),
    }
