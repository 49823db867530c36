"""Synthetic vowels with a chosen melody, and a small corpus of them."""

import numpy as np
import soundfile

from dastream.audio.resample import to_int16
from dastream.corpus.lines import Line
from dastream.inputs import SAMPLE_RATE
from dastream.words import Word


def voice(hertz, seconds, db=-20):
    """16-bit samples of a vowel whose pitch glides through the values in `hertz`."""
    size = round(seconds * SAMPLE_RATE)
    pitch = np.exp(np.interp(np.linspace(0, len(hertz) - 1, size), range(len(hertz)), np.log(hertz)))
    phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
    wave = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 13))
    fade = np.minimum(1, np.minimum(np.arange(size), np.arange(size)[::-1]) / 320)
    return to_int16(wave / wave.std() * fade * 10 ** (db / 20))


def silence(seconds):
    """16-bit samples of a quiet room."""
    return np.random.default_rng(0).integers(-3, 4, round(seconds * SAMPLE_RATE), dtype="<i2")


def melodies(folder, shapes, speakers=3, each=4):
    """Lines that all say "to brno", whose recordings follow their label's shape of pitch ratios."""
    rng, lines = np.random.default_rng(0), []
    for speaker in range(speakers):
        path, pieces, clock = str(folder / f"{speaker}.wav"), [silence(0.3)], 0.3
        for label, shape in [*shapes.items()] * each:
            seconds = round(rng.uniform(0.4, 0.7), 2)
            hertz = (110 + 40 * speaker) * np.array(shape) * rng.uniform(0.96, 1.04, len(shape))
            words = [Word("to", clock, clock + 0.1), Word("brno", clock + 0.1, clock + seconds)]
            lines.append(Line("to brno", path, f"s{speaker}", label, clock, clock + seconds, words, path))
            pieces += [voice(hertz, seconds), silence(0.6)]
            clock += seconds + 0.6
        soundfile.write(path, np.concatenate(pieces), SAMPLE_RATE)
    return lines
