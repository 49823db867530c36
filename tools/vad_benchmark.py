"""Measures the voice detector beside bare webrtcvad and Silero, in steady synthetic noise.

    pip install --no-deps silero-vad    # it runs on the torch and onnxruntime that are there
    python tools/vad_benchmark.py ../shared/data/acted-english/train.jsonl.gz

Recall is the share of the time inside words that is called speech. False speech is the share of the same
noise, heard alone, that is called speech. Pitch is kept if it stays within 10% of what DIO and
autocorrelation agreed on before the noise was added.
"""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyworld
import soxr
import webrtcvad

from dastream.audio.files import Playback, read_audio
from dastream.audio.periodicity import CLEAR, HIGHEST_HZ, LOWEST_HZ, RATE, autocorrelation
from dastream.audio.pitch import STEP
from dastream.audio.resample import FULL_SCALE, to_int16
from dastream.audio.voice import FRAME, VoiceDetector
from dastream.corpus.reader import read_corpus
from dastream.inputs import SAMPLE_RATE
from dastream.training.prosody_noise import COLOURS, noise, noise_level

SNRS = (20, 10, 5)
SPEECH_DB = -22
EXCERPT = 20
"""Seconds of each speaker."""
NOISE_ALONE = 60

Detector = Callable[[np.ndarray], np.ndarray]
"""From 16-bit samples, whether each is speech."""


def frames(samples: np.ndarray) -> list[bytes]:
    return [samples[start : start + FRAME].tobytes() for start in range(0, len(samples) - FRAME + 1, FRAME)]


def ours(samples: np.ndarray) -> np.ndarray:
    detector, speech = VoiceDetector(), np.zeros(len(samples) // FRAME, bool)
    for frame in frames(samples):
        detector.push(frame)
        if detector.start is not None:
            speech[detector.start : detector.end] = True
    return np.resize(speech.repeat(FRAME), len(samples))


def bare(samples: np.ndarray) -> np.ndarray:
    vad = webrtcvad.Vad(2)
    return np.resize(np.repeat([vad.is_speech(f, SAMPLE_RATE) for f in frames(samples)], FRAME), len(samples))


def silero() -> Detector:
    import silero_vad
    import torch

    model = silero_vad.load_silero_vad(onnx=True)

    def detect(samples: np.ndarray) -> np.ndarray:
        speech = np.zeros(len(samples), bool)
        for span in silero_vad.get_speech_timestamps(torch.from_numpy(samples / FULL_SCALE).float(), model):
            speech[span["start"] : span["end"]] = True
        return speech

    return detect


def excerpts(corpus: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    """The start of each speaker's first recording: samples at `SPEECH_DB`, and which of them are words."""
    lines, found = read_corpus(corpus), []
    for path in {line.speaker: line.audio for line in reversed(lines)}.values():
        samples = read_audio(path)[: EXCERPT * SAMPLE_RATE].astype(np.float32)
        words = [(w.start, w.end) for line in lines if line.audio == path for w in line.spoken_words()]
        spoken = np.zeros(len(samples), bool)
        for start, end in words:
            spoken[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)] = True
        found.append((samples * 10 ** (SPEECH_DB / 20) / noise_level(samples, words, 0), spoken))
    return found


def pitches(samples: np.ndarray) -> np.ndarray:
    """Rows of F0, 0 where unvoiced: by DIO and StoneMask, by autocorrelation, and by a channel."""
    low, step = soxr.resample(samples / FULL_SCALE, SAMPLE_RATE, RATE), round(STEP * RATE)
    joined = Playback(samples).until(math.inf).contour(0, math.inf).pitch
    rough, times = pyworld.dio(low, RATE, LOWEST_HZ, HIGHEST_HZ, frame_period=1000 * STEP)
    other, clarity = autocorrelation(low, np.arange(len(joined)) * step)
    world = pyworld.stonemask(low, rough, times, RATE)[1 : len(joined) - 1]
    return np.stack([world, other * (clarity > CLEAR), joined[1:-1]])


def pitch_table(speech: list[tuple[np.ndarray, np.ndarray]]) -> None:
    clean = np.hstack([pitches(to_int16(samples)) for samples, _ in speech])
    voiced = np.abs(clean[0] - clean[1]) < 0.05 * clean[0]
    print("| Pitch kept in pink noise | DIO | Autocorrelation | Both, as dastream joins them |")
    print("|---" * 4 + "|")
    for snr in SNRS:
        added = noise(EXCERPT * SAMPLE_RATE, "pink", np.random.default_rng(0)) * 10 ** (
            (SPEECH_DB - snr) / 20
        )
        found = np.hstack([pitches(to_int16(samples + added[: len(samples)])) for samples, _ in speech])
        kept = (np.abs(found - clean[0]) < 0.1 * clean[0])[:, voiced].mean(axis=1)
        print(f"| {snr} dB SNR | {' | '.join(f'{share:.0%}' for share in kept)} |")


def voice_table(speech: list[tuple[np.ndarray, np.ndarray]]) -> None:
    detectors = {"dastream": ours, "webrtcvad": bare, "Silero": silero()}
    rng = np.random.default_rng(0)
    cost, heard = defaultdict(float), 0.0
    print("| Noise | SNR | " + " | ".join(f"{name}: recall | false" for name in detectors) + " |")
    print("|---" * (2 + 2 * len(detectors)) + "|")
    for colour in COLOURS:
        for snr in SNRS:
            alone = noise(NOISE_ALONE * SAMPLE_RATE, colour, rng) * 10 ** ((SPEECH_DB - snr) / 20)
            mixed = [(to_int16(samples + alone[: len(samples)]), spoken) for samples, spoken in speech]
            heard += (len(alone) + sum(len(samples) for samples, _ in mixed)) / SAMPLE_RATE
            cells = []
            for name, detect in detectors.items():
                began = time.process_time()
                recall = np.concatenate([detect(samples)[spoken] for samples, spoken in mixed]).mean()
                cells += [f"{recall:.1%}", f"{detect(to_int16(alone)).mean():.1%}"]
                cost[name] += time.process_time() - began
            print(f"| {colour} | {snr} dB | {' | '.join(cells)} |", flush=True)
    print("\nCPU ms a second of audio:", ", ".join(f"{n} {1000 * s / heard:.2f}" for n, s in cost.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path, help="clean speech with word times")
    speech = excerpts(parser.parse_args().corpus)
    voice_table(speech)
    print()
    pitch_table(speech)


if __name__ == "__main__":
    main()
