import shlex
import signal
import sys
from datetime import UTC, datetime

import pytest

from tests.support.processes import Process
from tests.support.service import DASTREAM
from tests.support.waiting import wait_until


def turn_of(label, text):
    common = {
        "site": "hall",
        "time": datetime.now(UTC).isoformat(),
        "dialog": "d",
        "turn": text,
        "speaker": "visitor",
    }
    act = {"type": "act", "id": text, "revision": 1, "state": "final", "label": label, "text": text, **common}
    act |= {"confidence": 0.9, "scores": {}, "start": None, "end": None, "prosody": False}
    return {"type": "turn_ended", "reason": "silence", "acts": [act], **common}


@pytest.fixture
def program_with_voice(mosquitto, tmp_path):
    voice = [sys.executable, "-c", "import sys; print('spoken:', sys.stdin.read())"]
    options = ["--broker", mosquitto.url, "--site", "hall", "--voice", shlex.join(voice)]
    process = Process([*DASTREAM, "reservation", *options], tmp_path / "log").start()
    process.wait_for_log("ready")
    yield process
    process.kill()


def test_the_program_speaks_and_reports_its_prompts_and_clears_its_page_when_killed(
    program_with_voice, mosquitto, subscriber
):
    client = subscriber(mosquitto.url)
    client.publish("dastream/hall/turn/visitor", "not JSON")
    client.publish("dastream/hall/turn/visitor", turn_of("statement", "to Brno"))
    started = client.event("prompt_started")
    client.event("prompt_ended", id=started["id"])
    assert f"spoken: {started['text']}" in program_with_voice.log
    assert "skipping a message" in program_with_voice.log

    state = client.event("reservation", destination="Brno")
    assert state["saying"] == started["text"] == "Which day are you going to Brno?"
    program_with_voice.stop(signal.SIGKILL)
    wait_until(
        lambda: any(each.topic.endswith("/reservation") and each.body == b"" for each in client.messages)
    )
