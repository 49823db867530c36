import json
import signal

import pytest

from dastream.events import Act
from dastream.runtime.display import Display
from tests.support.processes import Process
from tests.support.service import DASTREAM


@pytest.fixture
def watch(mosquitto, tmp_path):
    started = []

    def start(*arguments):
        command = [*DASTREAM, "watch", "--broker", mosquitto.url, *arguments]
        started.append(Process(command, tmp_path / f"watch-{len(started)}.log").start())
        started[-1].wait_for_log("watching")
        return started[-1]

    yield start
    for process in started:
        process.kill()


def test_watch_shows_one_sites_finals_as_text_and_says_when_the_worker_goes(
    watch, mosquitto, service, subscriber
):
    running = service("--no-audio", "--broker", mosquitto.url)
    hall, everything = watch("--site", "hall"), watch("--json")
    client = subscriber(mosquitto.url)
    for junk in (b"\xff", b"[" * 10_000, {"type": "act"}):
        client.publish("dastream/hall/act/visitor", junk)
    client.publish("dastream/platform/transcript/visitor", "goodbye")
    client.publish("dastream/hall/transcript/visitor", {"text": "[red]thanks\x1b[2J"})
    act = client.final(site="hall")
    hall.wait_for_log("[red]thanks")
    everything.wait_for_log(act["id"])
    running.kill()
    hall.wait_for_log("offline")
    assert hall.stop(signal.SIGINT) == 130
    assert f"hall/visitor    {act['label']}" in hall.log
    assert "\x1b" not in hall.log and "goodbye" not in hall.log and "Traceback" not in hall.log
    assert act in [json.loads(line) for line in everything.log.splitlines()[1:]]


def test_in_a_terminal_a_partial_is_redrawn_within_the_width_until_it_is_final(monkeypatch, capsys):
    def drawn(state, text):
        fields = {
            "id": "a",
            "revision": 1,
            "dialog": "d",
            "turn": "t",
            "speaker": "visitor",
            "scores": {},
            "prosody": False,
        }
        act = Act(
            site="hall",
            time="",
            state=state,
            label="yes",
            confidence=0.9,
            text=text,
            start=1.5,
            end=2,
            **fields,
        )
        display.show([act])
        return capsys.readouterr().out

    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    for name, value in {"TERM": "xterm", "NO_COLOR": "1", "COLUMNS": "20"}.items():
        monkeypatch.setenv(name, value)
    display = Display(wall_clock=False)
    assert drawn("partial", "yes") == "\r\x1b[Kyes [yes?]\r"
    assert drawn("partial", "はい" * 20) == "\r\x1b[Kはいはいはい [yes?]\r"
    assert drawn("final", "yes") == "\r\x1b[K   1.5 s  hall/visitor    yes              0.90  yes\n\r"
