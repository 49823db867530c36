import json
import time
from datetime import datetime

import numpy as np
import pytest
import soundfile

from dastream.cli import main
from dastream.inputs import Transcript
from dastream.sessions.layout import Header
from dastream.sessions.writer import SessionWriter
from dastream.tagging.model import Model
from tests.support.voices import silence, voice


@pytest.fixture
def session(tmp_path):
    with SessionWriter(tmp_path / "session", Header(model_checksum=Model.load().checksum)) as writer:
        for number, text in enumerate(["Hello!", "Thanks.", "Goodbye"]):
            writer.write(100 + number * 2, Transcript(text))
        writer.end(106)
    return tmp_path / "session"


@pytest.fixture
def replay(capfd):
    """The exit status, output and errors of `dastream replay`."""
    return lambda *arguments: (main(["replay", *map(str, arguments)]), *capfd.readouterr())


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def test_json_gives_the_finals_and_events_gives_everything(replay, session):
    finals = objects(replay(session, "--json")[1])
    assert [(act["state"], act["text"]) for act in finals] == [
        ("final", t) for t in ("Hello!", "Thanks.", "Goodbye")
    ]
    events = objects(replay(session, "--events")[1])
    assert [event for event in events if event["type"] == "act"] == finals
    assert (events[0]["type"], events[-1]["type"]) == ("dialog_started", "dialog_ended")


def test_check_passes_on_what_update_wrote_and_shows_each_edit(replay, session):
    assert "write them with --update" in replay(session, "--check")[2]
    assert replay(session, "--check", "--update")[0] == 0
    assert replay("--check", session)[:2] == (0, f"all 3 acts match {session}/expected.jsonl\n")
    _, thanks, goodbye = objects((session / "expected.jsonl").read_text())
    edited = [
        {"text": "HELLO", "speaker": " Visitor"},
        thanks | {"label": "order"},
        goodbye,
        {"text": "see you", "label": "goodbye"},
    ]
    (session / "mine.jsonl").write_text("\n".join(map(json.dumps, edited)))
    status, text, _ = replay(session, "--check", session / "mine.jsonl")
    assert status == 1
    assert text.splitlines()[:-1] == [
        "act 2:",
        "  expected  visitor  order  Thanks.",
        f"  found     visitor  {thanks['label']}  Thanks.",
        "act 4:",
        "  expected  anyone  goodbye  see you",
        "  found     nothing",
    ]


def test_check_under_another_model_shows_what_it_changes(replay, session, tmp_path):
    model = Model.load()
    model.weights.bias[len(model.labels) + model.labels.index("order")] += 1000
    model.save(tmp_path / "bossy.npz")
    replay(session, "--update")
    status, text, _ = replay(session, "--check", "--model", tmp_path / "bossy.npz")
    assert (status, text.count("found     visitor  order")) == (1, 3)


def test_a_model_that_has_changed_since_the_recording_is_pointed_out(replay, session, caplog):
    replay(session)
    assert "has changed" not in caplog.text
    header = session / "000001" / "session.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | {"model_checksum": "old"}))
    replay(session)
    assert "kiosk-en has changed since the recording" in caplog.text


def test_onto_a_broker_the_acts_keep_their_pace_with_new_ids_and_todays_time(
    replay, session, mosquitto, subscriber
):
    client, start = subscriber(mosquitto.url), time.time()
    recorded = objects(replay(session, "--json")[1])
    assert replay(session, "--broker", mosquitto.url, "--speed", 10)[0] == 0
    assert time.time() - start >= 0.6
    client.event("dialog_ended")
    assert [(a["text"], a["label"]) for a in client.finals()] == [(a["text"], a["label"]) for a in recorded]
    assert not {act["id"] for act in client.finals()} & {act["id"] for act in recorded}
    times = [datetime.fromisoformat(act["time"]).timestamp() for act in client.finals()]
    assert start <= times[0] <= time.time()
    assert np.diff(times) == pytest.approx([0.2, 0.2], abs=0.002)


def test_a_missing_broker_is_one_line(replay, session, make_mosquitto):
    status, _, error = replay(session, "--broker", make_mosquitto().url)
    assert status == 1
    assert error.count("\n") == 1 and "start it" in error


@pytest.fixture
def sound(tmp_path):
    samples = np.concatenate(
        [silence(1), voice([120, 110], 0.5), silence(1.5), voice([200, 180], 0.5), silence(1)]
    )
    soundfile.write(tmp_path / "call.wav", samples, 16_000)
    return tmp_path / "call.wav"


@pytest.mark.parametrize(
    "words",
    [
        '{"word": "hello", "start": 1, "end": 1.5}\n'
        '{"word": "thanks", "start": 3, "end": 3.5, "speaker": "clerk"}',
        '\ufeff{"Word": "thanks", "Start": "3", "End": 3.5, "Speaker": "clerk"}\r\n\r\n'
        '{"word": "hello", "start": 1, "end": 1.5}',
        '{"text": "hello", "start": 1, "end": 1.5}\n'
        '{"text": "thanks", "speaker": "clerk", "words": [["thanks", 3, 3.5]]}',
        '[\n{"word": " hello", "start": 1, "end": 1.5},\n'
        '{"word": " thanks", "start": 3, "end": 3.5, "speaker": "clerk "}]',
    ],
    ids=["words", "untidy", "corpus", "array"],
)
def test_a_sound_file_with_timed_words_replays_like_a_session(replay, sound, words):
    sound.with_suffix(".jsonl").write_text(words)
    first, second = objects(replay(sound, "--words", sound.with_suffix(".jsonl"), "--json")[1])
    assert [(act["speaker"], act["text"]) for act in (first, second)] == [
        ("visitor", "hello"),
        ("clerk", "thanks"),
    ]
    assert second["end"] - first["end"] == pytest.approx(2, abs=0.1)
    assert first["prosody"] == (Model.load().fusion is not None)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ('{"word": "hello", "start": 1000, "end": 1500}', "give times in seconds"),
        ('\n{"word": "hello", "start": 1}', "line 2: expected words like"),
        ('{"text": "hello"}', "with times on every line"),
        ('{"word": "hello", "start": 1, "end": 2, "speaker": "a/b"}', "cannot name a speaker"),
        ("", "holds no words"),
    ],
)
def test_words_that_do_not_fit_are_refused(replay, sound, words, complaint):
    sound.with_suffix(".jsonl").write_text(words)
    status, _, error = replay(sound, "--words", sound.with_suffix(".jsonl"))
    assert status == 1
    assert complaint in error


def test_report_writes_a_page_with_the_acts(replay, session, tmp_path):
    assert replay(session, "--report", tmp_path / "report.html")[0] == 0
    assert "Goodbye" in (tmp_path / "report.html").read_text()
