import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from dastream.audio.files import read_audio
from dastream.cli import main
from dastream.demo.player import FOLDER
from dastream.recognizers import whisper
from dastream.recognizers.transcriber import Transcriber
from dastream.words import Word
from tests.support.processes import Process
from tests.support.service import DASTREAM
from tests.support.voices import silence, voice
from tests.support.waiting import PATIENCE, free_port


@pytest.fixture(scope="module")
def speech():
    """A synthetic voice that says "good morning, how can I help you"."""
    return read_audio(next(FOLDER.glob("booking/*/track-0.flac")))[:52_000]


class Listening(Process):
    def is_ready(self):
        return "listening to" in self.log


def test_pocketsphinx_publishes_what_the_service_tags(speech, mosquitto, service, subscriber):
    service("--no-audio", "--broker", mosquitto.url)
    client = subscriber(mosquitto.url)
    command = [
        *DASTREAM,
        "recognize",
        "--stdin",
        "--broker",
        mosquitto.url,
        "--site",
        "hall",
        "--speaker",
        "ann",
    ]
    subprocess.run(command, input=speech.tobytes(), check=True, timeout=PATIENCE)
    turn = client.event("turn_ended", site="hall", speaker="ann")
    assert turn["acts"][-1]["text"].endswith("help you")
    assert client.events("act", state="partial")


def test_it_listens_to_a_microphone_of_its_own(speech, tmp_path, mosquitto, subscriber, virtual_microphone):
    client = subscriber(mosquitto.url)
    soundfile.write(tmp_path / "a.wav", speech[:22_000], 16_000)
    command = [*DASTREAM, "recognize", "--broker", mosquitto.url, "--speaker", "ann"]
    recognizer = Listening(command, tmp_path / "recognize.log", virtual_microphone.env).start()
    try:
        virtual_microphone.play(tmp_path / "a.wav").wait()
        final = client.wait(lambda message: message.body["final"])
    finally:
        recognizer.kill()
    assert (final.topic, final.qos) == ("dastream/kiosk/transcript/ann", 1)
    assert final.body["words"]


def test_a_files_transcripts_can_be_printed(speech, tmp_path, capsys):
    soundfile.write(tmp_path / "a.wav", speech, 16_000)
    assert main(["recognize", str(tmp_path / "a.wav"), "--print"]) == 0
    *partials, final = map(json.loads, capsys.readouterr().out.splitlines())
    assert partials and not any(said["final"] for said in partials)
    assert final["final"] and final["words"][0][:2] == ["good", pytest.approx(0.5, abs=0.2)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.wav"], "cannot read the audio file"),
        (["a.wav", "--language", "cs"], "use --engine whisper"),
        (["a.wav", "--engine", "whisper"], ".[whisper]"),
        (["a.wav", "--speaker", "a/b"], "cannot name a speaker"),
        (["a.wav"], "no connection to the broker"),
    ],
)
def test_a_missing_part_gets_one_line(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    soundfile.write("a.wav", silence(0.1), 16_000)
    assert main(["recognize", *arguments, "--broker", f"mqtt://127.0.0.1:{free_port()}"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


class Stopwatch:
    """A decoder whose one word spans all that it was given."""

    seconds = 0

    def push(self, samples):
        self.seconds += len(samples) / 32_000

    def partial(self):
        return []

    def finish(self):
        words, self.seconds = [Word("sound", 0, self.seconds)], 0
        return words


def test_utterances_are_cut_at_pauses_and_timed_by_the_stream():
    sound = voice((130, 110), 0.6)
    audio = np.concatenate([silence(1), sound, silence(0.3), sound, silence(2), sound])
    transcriber = Transcriber(Stopwatch())
    first, second = *transcriber.push(audio.tobytes()), *transcriber.flush()
    assert (first.words[0].start, first.words[0].end) == pytest.approx((0.7, 2.95), abs=0.1)
    assert (second.words[0].start, second.words[0].end) == pytest.approx((4.2, 5.1), abs=0.1)
    assert first.id != second.id


def test_a_long_utterance_is_passed_on_in_pieces_with_no_audio_lost():
    audio = np.concatenate([silence(1), *[voice((130, 110), 0.8), silence(0.15)] * 28, silence(1)])
    first, second = Transcriber(Stopwatch()).push(audio.tobytes())
    assert (first.end_of_utterance, second.end_of_utterance) == (False, None)
    assert second.words[0].start == first.words[0].end


def test_whispers_noises_and_loops_are_left_out(monkeypatch):
    def segment(text, ratio=1.0):
        words = [SimpleNamespace(word=f" {text}", start=0.1, end=0.5)]
        return SimpleNamespace(text=f" {text}", compression_ratio=ratio, words=words)

    segments = [segment("[Music]"), segment("Tonight?"), segment("you", ratio=9)]
    model = SimpleNamespace(supported_languages=["en"], transcribe=lambda *_, **__: (segments, None))
    monkeypatch.setattr(whisper, "_load", lambda name: model)
    assert whisper.Whisper().finish() == [Word("Tonight?", 0.1, 0.5)]
