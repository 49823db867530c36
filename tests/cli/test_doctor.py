import re

import numpy as np
import pytest
import soundfile

from dastream.runtime.checkup import level
from tests.support.processes import Process
from tests.support.service import DASTREAM, dastream
from tests.support.voices import voice
from tests.support.waiting import wait_until


def findings(text):
    return {
        part: (verdict, detail)
        for verdict, part, detail in re.findall(r"^(ok|note|FAIL) +(\w+) +(.*)", text, re.M)
    }


def examine(tmp_path, client, payload, *arguments, env=None):
    """Run the doctor while a recogniser repeats the payload."""
    doctor = Process([*DASTREAM, "doctor", "--seconds", 1, *arguments], tmp_path / "doctor.log", env).start()
    wait_until(
        lambda: (
            client.publish("dastream/kiosk/transcript/visitor", payload) and doctor.process.poll() is not None
        )
    )
    return doctor.process.returncode, doctor.log


def test_a_sound_installation_passes_without_showing_what_was_said(
    virtual_microphone, mosquitto, subscriber, tmp_path
):
    soundfile.write(tmp_path / "voice.wav", np.tile(voice([120, 160], 1), 60), 16_000)
    virtual_microphone.play(tmp_path / "voice.wav")
    client = subscriber(mosquitto.url, "nothing")
    status, text = examine(
        tmp_path, client, "my secret", "--broker", mosquitto.url, env=virtual_microphone.env
    )
    assert status == 0, text
    found = findings(text)
    assert [part for part in found if found[part][0] == "ok"] == [
        "model",
        "microphone",
        "level",
        "broker",
        "recogniser",
    ]
    assert "'Virtual Mic'" in found["microphone"][1]
    assert "secret" not in text


def test_a_muted_microphone_and_a_silent_recogniser_come_with_remedies(virtual_microphone, mosquitto):
    result = dastream("doctor", "--seconds", 0.3, "--broker", mosquitto.url, env=virtual_microphone.env)
    assert result.returncode == 1
    assert "unmute it" in findings(result.stdout)["level"][1]
    assert "dastream/+/transcript/+: start one" in findings(result.stdout)["recogniser"][1]


def test_every_missing_part_is_reported_in_one_run(unplugged_microphone, make_mosquitto):
    arguments = ("--broker", make_mosquitto().url, "--model", "absent")
    found = findings(dastream("doctor", *arguments, env=unplugged_microphone.env).stdout)
    assert {part: verdict for part, (verdict, _) in found.items()} == dict.fromkeys(
        ["model", "microphone", "broker"], "FAIL"
    )


def test_a_recogniser_of_an_unknown_format_is_named(mosquitto, subscriber, tmp_path):
    status, text = examine(
        tmp_path,
        subscriber(mosquitto.url, "nothing"),
        {"said": "hi"},
        "--no-audio",
        "--broker",
        mosquitto.url,
    )
    assert status == 1
    assert "dastream/kiosk/transcript/visitor" in findings(text)["recogniser"][1]


@pytest.mark.parametrize(("gain", "remedy"), [(0.01, "raise the gain"), (30, "lower the gain")])
def test_a_bad_level_says_which_way_to_turn(gain, remedy):
    assert remedy in level("visitor", [np.clip(voice([120, 160], 1) / 32768 * gain, -1, 1)]).detail
