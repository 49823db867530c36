import re
import signal
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import dastream as package
from dastream.inputs import Audio
from dastream.sessions.reader import read_session
from tests.support.service import replayed
from tests.support.voices import silence, voice
from tests.support.waiting import wait_until

TRANSCRIPT = "dastream/kiosk/transcript/visitor"
SPOKEN = Path(package.__file__).parent / "demo/recordings/falling/000001/track-0.flac"


@pytest.fixture
def sound(tmp_path):
    """Writes 16 kHz channels as a 48 kHz file."""

    def write(*channels):
        soundfile.write(tmp_path / "sound.wav", soxr.resample(np.stack(channels, 1), 16_000, 48_000), 48_000)
        return tmp_path / "sound.wav"

    return write


def reported(client, state):
    """Wait for a new status in which the microphone has this state."""
    seen = len(client.events("status"))
    fresh = lambda: [s for s in client.events("status")[seen:] if s["devices"][0]["state"] == state]  # noqa: E731
    return wait_until(fresh, lambda: f"{state}: {client.events('status')[-1:]}")[0]


def tagged_on_words(client, text):
    client.publish(TRANSCRIPT, text)
    act = client.final(text=text)
    return not act["prosody"] and act["no_prosody"]


def children(process):
    return [
        int(pid)
        for path in Path(f"/proc/{process.pid}/task").glob("*/children")
        for pid in path.read_text().split()
    ]


def test_tagging_goes_on_through_every_fault_of_the_microphone_which_recovers(
    unplugged_microphone, service, subscriber, sound
):
    def hears():
        seen = len(client.events("speech_started"))
        player = microphone.play(syllables)
        wait_until(lambda: client.events("speech_started")[seen:])
        return player

    microphone, syllables = (
        unplugged_microphone,
        sound(np.tile(np.concatenate([silence(0.5), voice([120, 160], 0.4)]), 60)),
    )
    running = service(env=microphone.env)
    client = subscriber(running.url)
    assert client.event("status", state="degraded")["devices"][0]["state"] == "absent"
    assert "microphone" in running.log
    assert tagged_on_words(client, "hello")

    microphone.start()
    assert "only zeros" in reported(client, "silent")["problems"][0]
    assert tagged_on_words(client, "thanks")
    hears()

    microphone.send(signal.SIGSTOP)
    assert "has hung" in reported(client, "frozen")["problems"][0]
    assert tagged_on_words(client, "okay")
    microphone.send(signal.SIGCONT)
    reported(client, "ok")

    microphone.kill()
    reported(client, "absent")
    microphone.start()
    hears()
    assert running.stop() == 0
    assert all(re.search("microphone|listening|ready", line) for line in running.log.splitlines()), (
        running.log
    )


def test_each_channel_is_one_speakers_and_is_resampled(
    virtual_microphone, service, subscriber, sound, tmp_path
):
    config = "[[microphones]]\ndevice = 'virtual'\nspeakers = ['visitor', 'clerk']"
    running = service("--record", tmp_path / "session", config=config, env=virtual_microphone.env)
    client = subscriber(running.url)
    right = np.concatenate([silence(0.5), voice([200, 200], 0.6), silence(0.5)])
    virtual_microphone.play(sound(silence(1.6), right))
    client.event("speech_stopped")
    running.stop()
    assert {event["speaker"] for event in client.events("speech_started")} == {"clerk"}
    (run,) = read_session(tmp_path / "session")
    heard = b"".join(
        item.samples for _, item in run.inputs() if isinstance(item, Audio) and item.speaker == "clerk"
    )
    spectrum = np.abs(np.fft.rfft(np.frombuffer(heard, np.int16)))
    assert spectrum.argmax() * 8000 / len(spectrum) == pytest.approx(200, abs=3)


def test_the_status_says_when_people_speak_and_no_words_come(virtual_microphone, service, subscriber, sound):
    client = subscriber(service(config="engine.max_delay = 0.2", env=virtual_microphone.env).url)
    virtual_microphone.play(sound(np.tile(np.concatenate([silence(0.4), voice([120, 170, 110], 1.3)]), 60)))
    status = wait_until(lambda: [s for s in client.events("status") if s["health"]["recognizer_silent"]])[0]
    assert status["state"] == "degraded"
    assert "check the recogniser" in status["problems"][-1]


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ("device = 'Jabra'", "'Virtual Mic'"),
        ("device = 'u'", "matches several devices"),
    ],
)
def test_a_name_that_picks_no_one_device_lists_those_there_are(config, advice, virtual_microphone, service):
    service(config=f"[[microphones]]\n{config}", env=virtual_microphone.env).wait_for_log(advice)


def test_a_missing_portaudio_library_is_one_line(service, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import ctypes.util\nctypes.util.find_library = lambda name: None"
    )
    running = service(env={"PYTHONPATH": str(tmp_path)})
    running.wait_for_log("libportaudio2")
    assert len(running.log.splitlines()) == 2


def test_the_bundled_recogniser_hears_the_same_open_microphone(
    virtual_microphone, service, subscriber, tmp_path
):
    running = service("--recognize", "--print", "--record", tmp_path / "session", env=virtual_microphone.env)
    client = subscriber(running.url)
    virtual_microphone.play(SPOKEN)
    act = client.final()
    running.wait_for_log(act["text"])
    assert len(virtual_microphone.listeners()) == 1
    started = children(running.process)
    assert len(started) == 2
    assert running.stop() == 0
    assert not any(Path(f"/proc/{pid}").exists() for pid in started)
    assert replayed(tmp_path / "session")[0] == act


def test_a_kill_leaves_the_microphone_closed(virtual_microphone, service):
    running = service(env=virtual_microphone.env)
    wait_until(virtual_microphone.listeners)
    running.kill()
    wait_until(lambda: not virtual_microphone.listeners())
