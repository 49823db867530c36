"""Make the demo's recordings: scripted lines, spoken by Piper and recognised by pocketsphinx.

    pip install -e ".[sphinx]" piper-tts huggingface_hub
    python -m tools.make_demo

The sessions hold audio and transcripts but no labels, so they outlast any model.
The voices and their terms are in dastream/demo/recordings/README.md.
"""

import shutil
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

import numpy as np
import onnxruntime
import pyworld
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from dastream.audio.resample import Resampler, to_int16
from dastream.demo.player import FOLDER, RECORDINGS
from dastream.inputs import SAMPLE_RATE, Audio, EndDialog, Input, StartDialog, Transcript
from dastream.recognizers.sphinx import Sphinx
from dastream.recognizers.transcriber import Transcriber
from dastream.sessions.layout import Header
from dastream.sessions.writer import SessionWriter
from dastream.words import normalise

BLOCK = SAMPLE_RATE // 20
LEVEL = 0.06
"""The speech's RMS, as a share of full scale."""
HISS = 0.0003
TAKES = 15
TAIL = 1.0
"""Seconds of quiet after the last line, in which the recogniser finishes."""


class Person(NamedTuple):
    """A speaker's name in the session, and their Piper voice."""

    speaker: str
    voice: str


class Line(NamedTuple):
    """One stretch of speech."""

    person: Person
    text: str
    pause: float = 0.55
    """Seconds since the previous line ended."""
    tune: float | None = None
    """Semitones by which the ending rises or falls. Piper does not reliably raise a question's."""


VISITOR, CLERK, TRAVELLER = (
    Person("visitor", "john"),
    Person("clerk", "ljspeech"),
    Person("visitor", "ljspeech"),
)
SCRIPTS = {
    "booking": [
        Line(CLERK, "Good morning. How can I help you?"),
        Line(VISITOR, "Hello. I'd like a ticket to Berlin."),
        Line(CLERK, "To Berlin?", tune=9),
        Line(VISITOR, "Yes please. When does it leave?"),
        Line(CLERK, "The next train leaves at nine fifteen."),
        Line(VISITOR, "Okay.", pause=0.3),
        Line(VISITOR, "Is it direct?", pause=0.9, tune=7),
        Line(CLERK, "Yes, of course."),
        Line(VISITOR, "So, you know."),
        Line(VISITOR, "I was going to", pause=1.0),
        Line(CLERK, "Could you say that again?", pause=0.9, tune=6),
        Line(VISITOR, "Book it for tomorrow."),
        Line(CLERK, "Here you are."),
        Line(VISITOR, "Thank you very much."),
        Line(CLERK, "Goodbye."),
    ],
    "rising": [Line(TRAVELLER, "To Berlin.", tune=9)],
    "falling": [Line(TRAVELLER, "To Berlin.")],
}


@cache
def load_voice(name: str) -> PiperVoice:
    model = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", file) for file in (model, f"{model}.json"))
    )


@cache
def recognizer(voice: str) -> Sphinx:
    """One for each voice. The takes leave it used to that voice's level, as a kiosk's soon is."""
    return Sphinx()


def take(line: Line) -> np.ndarray:
    """One reading of a line, from -1 to 1, without the silence around it. Each reading differs."""
    voice, pace = load_voice(line.person.voice), SynthesisConfig(length_scale=1.12)
    sentences = [np.pad(chunk.audio_float_array, (0, 2000)) for chunk in voice.synthesize(line.text, pace)]
    sound = Resampler(voice.config.sample_rate).push(np.concatenate(sentences), last=True) / 32768
    loud = np.flatnonzero(np.abs(sound) > 0.02)
    sound = sound[max(0, loud[0] - BLOCK) : loud[-1] + BLOCK]
    if line.tune is not None:
        sound = retuned(sound, line.tune)
    return sound * LEVEL / np.sqrt(np.mean(sound**2))


def clearest_take(line: Line) -> np.ndarray:
    """Of several readings, the one that pocketsphinx hears best: it mishears most synthetic speech."""
    script, takes = [normalise(word) for word in line.text.split()], []
    listener = recognizer(line.person.voice)
    for _ in range(TAKES):
        sound = take(line)
        listener.push(to_int16(with_hiss(np.pad(sound, 6 * BLOCK))).tobytes())
        takes.append(
            (SequenceMatcher(None, script, [word.text for word in listener.finish()]).ratio(), sound)
        )
        if takes[-1][0] == 1:
            break
    return max(takes, key=lambda scored: scored[0])[1]


def with_hiss(sound: np.ndarray) -> np.ndarray:
    """As a quiet room would add: the recogniser is lost in digital silence."""
    return sound + np.random.default_rng(0).normal(0, HISS, len(sound))


def retuned(sound: np.ndarray, semitones: float) -> np.ndarray:
    """The same speech on a level pitch that glides over its last 0.3 s of voice."""
    pitch, times = pyworld.harvest(sound, SAMPLE_RATE)
    envelope = pyworld.cheaptrick(sound, pitch, times, SAMPLE_RATE)
    noise = pyworld.d4c(sound, pitch, times, SAMPLE_RATE)
    voiced = (pitch > 0) & (noise[:, 0] < 0.5)
    glide = np.clip((times - times[voiced][-1]) / 0.3 + 1, 0, 1)
    tune = np.median(pitch[voiced]) * 2 ** (semitones * glide**1.3 / 12)
    return pyworld.synthesize(np.where(pitch > 0, tune, 0), envelope, noise, SAMPLE_RATE)


def tracks(script: list[Line]) -> dict[Person, np.ndarray]:
    """Each speaker's microphone."""
    placed, end = [], 0
    for line in script:
        sound, start = clearest_take(line), end + round(line.pause * SAMPLE_RATE)
        placed.append((line.person, start, sound))
        end = start + len(sound)
    length = (end + round(TAIL * SAMPLE_RATE)) // BLOCK * BLOCK
    made = {person: np.zeros(length) for person, _, _ in placed}
    for person, start, sound in placed:
        made[person][start : start + len(sound)] += sound
    return {person: to_int16(with_hiss(track)) for person, track in made.items()}


def heard(track: np.ndarray, site: str, person: Person) -> list[tuple[float, Input]]:
    """A track's blocks and the recogniser's transcripts, each with its time of arrival."""
    speaker = person.speaker
    transcriber = Transcriber(recognizer(person.voice), site=site, speaker=speaker, ids=speaker)
    inputs: list[tuple[float, Input]] = []
    for start in range(0, len(track), BLOCK):
        now, samples = (start + BLOCK) / SAMPLE_RATE, track[start : start + BLOCK].tobytes()
        inputs.append((now, Audio(samples, after_gap=start == 0, site=site, speaker=speaker)))
        inputs += [(now, transcript) for transcript in transcriber.push(samples)]
    return inputs + [(now, transcript) for transcript in transcriber.flush()]


def record(name: str) -> None:
    site = RECORDINGS[name].site
    inputs: list[tuple[float, Input]] = [(0.0, StartDialog(site=site))]
    for person, track in tracks(SCRIPTS[name]).items():
        inputs += heard(track, site, person)
    inputs.sort(key=lambda timed: timed[0])
    end = inputs[-1][0]
    if name == "booking":  # the others begin a dialog that the user carries on
        inputs.append((end, EndDialog(site=site)))
    shutil.rmtree(FOLDER / name, ignore_errors=True)
    with SessionWriter(FOLDER / name, Header(), compress=True) as session:
        for now, item in inputs:
            session.write(now, item)
            if isinstance(item, Transcript) and item.final:
                print(f"{name} {now:5.2f} s {item.speaker}: {item.text}")
        session.end(end)


if __name__ == "__main__":
    onnxruntime.set_seed(0)
    for name in SCRIPTS:
        record(name)
