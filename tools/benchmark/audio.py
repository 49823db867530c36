"""The audio path, replay, and the delay that a visitor feels."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np
import pyworld
import soundfile
import soxr
import webrtcvad

from dastream.audio import pitch
from dastream.audio.channel import Channel
from dastream.audio.files import read_audio
from dastream.audio.periodicity import HIGHEST_HZ, LOWEST_HZ, RATE
from dastream.audio.resample import Resampler
from dastream.audio.voice import FRAME
from dastream.corpus.lines import Line, bare
from dastream.corpus.reader import read_corpus
from dastream.engine import Engine
from dastream.events import Act
from dastream.inputs import SAMPLE_RATE, Audio, Transcript
from dastream.recognizers.sphinx import Sphinx
from dastream.recognizers.transcriber import Transcriber
from tools.benchmark.rows import Row, duration, timed, within

_DEVICE_RATE, _BLOCK = 48_000, 0.03


def path(data: Path) -> Iterator[Row]:
    """One channel from the device's rate to speech marks, pitch and energy."""
    for name, file in (
        ("a 51 s call", "bank-call/call.flac"),
        ("acted speech", "acted-english/audio/joe-00.opus"),
    ):
        samples = soxr.resample(read_audio(data / file), SAMPLE_RATE, _DEVICE_RATE)
        blocks = np.split(samples, range(size := round(_BLOCK * _DEVICE_RATE), len(samples), size))
        ours, peer = map(
            median, zip(*((timed(_ours, blocks), timed(_bare, blocks)) for _ in range(5)), strict=True)
        )
        seconds = len(samples) / _DEVICE_RATE
        yield within(
            f"Audio path, a second of {name}", ours / seconds, peer / seconds, "bare calls", "within 1.5×"
        )


def replay(data: Path) -> Iterator[Row]:
    """Acted speech with its timed words, through the command line."""
    with tempfile.TemporaryDirectory() as folder:
        sound, words = Path(folder, "speech.flac"), Path(folder, "words.jsonl")
        for name, wanted in (("five minutes", 300), ("an hour", 3600)):
            samples, lines = _joined(data, wanted)
            soundfile.write(sound, samples, SAMPLE_RATE)
            rows = (
                {"word": w.text, "start": w.start, "end": w.end} for line in lines for w in line.words or ()
            )
            words.write_text("".join(json.dumps(row) + "\n" for row in rows))
            command = [sys.executable, "-m", "dastream", "replay", sound, "--words", words, "--json"]
            seconds = timed(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))  # noqa: B023
            speed = f"{wanted / seconds:.0f}× faster"
            yield Row(
                f"`replay` of {name} with audio",
                duration(seconds),
                "real time",
                speed,
                "100×" * (wanted > 300),
            )


def felt(data: Path) -> Iterator[Row]:
    """From a sentence's end to its labels, with the bundled recogniser: audio time plus measured compute."""
    samples, lines = _joined(data, 300)
    transcriber, engine, size = Transcriber(Sphinx()), Engine(), round(_BLOCK * SAMPLE_RATE)
    seen: list[
        tuple[Act, float, float, float]
    ] = []  # with the audio's time, and the seconds of both programs
    for start in range(0, len(samples), size):
        block, now = samples[start : start + size].tobytes(), (start + size) / SAMPLE_RATE
        events, began = engine.feed(Audio(block), now), time.perf_counter()
        transcripts: list[Transcript] = transcriber.push(block)
        decoded = time.perf_counter()
        events += [event for transcript in transcripts for event in engine.feed(transcript, now)]
        costs = (decoded - began, time.perf_counter() - decoded)
        seen += [(event, now, *costs) for event in events if isinstance(event, Act)]
    early, finals = [], []
    for line, following in pairwise(lines):
        own = [item for item in seen if (line.start or 0) < item[1] < (following.start or 0) + 0.2]
        done = [item for item in own if item[0].state == "final"]
        if done and done[-1][0].label == line.label:
            first = next(item for item in own if (item[0].id, item[0].label) == (done[-1][0].id, line.label))
            early.append((first[1] - (line.end or 0), *first[2:]))
            finals.append((done[-1][1] - (line.end or 0), *done[-1][2:]))
    for name, delays in (("first right label", early), ("final", finals)):
        waiting, recognizer, ours = np.median(delays, axis=0)
        total = np.median(np.sum(delays, axis=1))
        parts = f"waiting {waiting * 1e3:+.0f} ms, recogniser {duration(recognizer)}, ours {duration(ours)}"
        yield Row(f"End of speech to the {name}, median of {len(delays)}", f"{total * 1e3:+.0f} ms", parts)


def _joined(data: Path, seconds: int) -> tuple[np.ndarray, list[Line]]:
    """The acted English recordings one after another, with their lines on that clock."""
    files: dict[str, list[Line]] = {}
    for line in read_corpus(data / "acted-english/train.jsonl.gz"):
        files.setdefault(line.audio or "", []).append(bare(line))
    parts, lines, offset = [], [], 0.0
    for file, own in files.items():
        if offset >= seconds:
            break
        for line in own:
            line.words = [
                type(w)(w.text, (w.start or 0) + offset, (w.end or 0) + offset) for w in line.words or ()
            ]
            if line.words and (line.words[-1].end or 0) < seconds:
                line.start, line.end = line.words[0].start, line.words[-1].end
                lines.append(line)
        parts.append(read_audio(file))
        offset += len(parts[-1]) / SAMPLE_RATE
    return np.concatenate(parts)[: seconds * SAMPLE_RATE], lines


def _ours(blocks: list[np.ndarray]) -> None:
    resampler, channel = Resampler(_DEVICE_RATE), Channel()
    for number, block in enumerate(blocks, 1):
        channel.push(resampler.push(block).tobytes(), number * _BLOCK)


def _bare(blocks: list[np.ndarray]) -> None:
    """The library calls alone, at our rates and with our windows."""
    resampler, vad = soxr.ResampleStream(_DEVICE_RATE, SAMPLE_RATE, 1, "int16"), webrtcvad.Vad(2)
    samples = np.concatenate([resampler.resample_chunk(block) for block in blocks])
    for start in range(0, len(samples) - FRAME, FRAME):
        vad.is_speech(samples[start : start + FRAME].tobytes(), SAMPLE_RATE)
    low, step = soxr.resample(samples / 32768, SAMPLE_RATE, RATE), round(pitch.STEP * RATE)
    size = (pitch.HOP + 2 * pitch.CONTEXT) * step
    for start in range(0, len(low) - size, pitch.HOP * step):
        window = low[start : start + size]
        rough, times = pyworld.dio(window, RATE, LOWEST_HZ, HIGHEST_HZ, frame_period=1000 * pitch.STEP)
        wanted = slice(pitch.CONTEXT, pitch.CONTEXT + pitch.HOP)
        pyworld.stonemask(window, rough[wanted], times[wanted], RATE)
