"""Real acts given a new melody, as speech data has few short questions and few level statements."""

from collections.abc import Sequence

import numpy as np

from dastream.audio.pitch import STEP, Contour
from dastream.prosody.features import melody
from dastream.words import Word


def reintoned(
    contour: Contour, words: Sequence[Word], rising: bool, rng: np.random.Generator
) -> tuple[Contour, Sequence[Word]]:
    """An act, or only its end as an act of one word, with a clear final rise or else a level or falling end.

    Timing, loudness and voicing stay as they were spoken. The classifier sees nothing but contours, so no
    sound needs to be made.
    """
    found = melody(contour)
    if found is None:
        return contour, words
    steps, tones = found
    first = 0
    if rng.random() < 0.5:
        size = rng.integers(15, 70)
        steps, tones, words = steps[-size:], tones[-size:], [Word(words[-1].text)]
        first = max(steps[0] - 5, 0)
    middle = np.median(tones)
    tones = middle + (tones - middle) * rng.uniform(0.2, 1)
    along = np.linspace(0, 1, min(int(rng.integers(15, 60)), len(tones)))
    change = rng.uniform(4.5, 11) if rising else rng.uniform(-5, 1.5)
    ending = middle + rng.normal(-0.7 * rising, 0.7) + change * along ** rng.uniform(0.7, 2)
    tones[-len(along) :] += (ending - tones[-len(along) :]) * np.minimum(5 * along, 1)
    pitch = np.zeros_like(contour.pitch)
    pitch[steps] = 100 * 2 ** (tones / 12)
    start = contour.start + first * STEP
    return Contour(start, pitch[first:], contour.energy[first:], contour.confidence[first:]), words
