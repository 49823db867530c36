"""Describes an act's intonation in numbers that do not depend on the voice's height or loudness."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dastream.audio.pitch import STEP, Contour
from dastream.words import Word, normalise

SLICES = 20
FINAL_HEIGHT = SLICES
"""The feature that holds the last pitch, against the act's median."""
RELIABILITY = slice(-3, None)
"""The features that say how far the pitch can be trusted."""
TIMING_AND_VOICING = slice(-6, None)
"""Those, and the last word's length and loudness. A statement tends to trail off into creak."""

_QUIETEST_DB = 28  # below the act's loudest vowel; less than that is breath, echo or someone else
_SHORTEST_RUN = 4
_STRAY_SEMITONES = 9
_SURE = 6.0  # summed confidence above which a run is believed, however far it lies from the rest
_MEMORY = 10  # acts

_GRID = np.linspace(0, 1, SLICES)
# The final contour: bins counted back from the end in voiced steps, finest where questions differ most.
_EDGES = np.array([0, 2, 4, 7, 10, 14, 19, 25, 32, 40, 50, 62])


@dataclass(slots=True)
class Baseline:
    """A speaker's usual pitch and loudness: the running mean of their recent acts."""

    semitones: float = 0.0
    """Above 100 Hz."""
    db: float = 0.0
    acts: int = 0

    def add(self, semitones: float, db: float) -> None:
        self.acts = min(self.acts + 1, _MEMORY)
        self.semitones += (semitones - self.semitones) / self.acts
        self.db += (db - self.db) / self.acts


def melody(contour: Contour) -> tuple[np.ndarray, np.ndarray] | None:
    """The steps whose pitch can be believed, and their semitones above 100 Hz; None if there are too few.

    Pitch moves in unbroken runs. A very short run is dropped. A doubtful one far from the median is moved by
    an octave if that explains it, and is otherwise dropped.
    """
    (steps,) = contour.pitch.nonzero()
    if len(steps) < _SHORTEST_RUN:
        return None
    energy = contour.energy[steps]
    steps = steps[energy > energy.max() - _QUIETEST_DB]
    tones = 12 * np.log2(contour.pitch[steps] / 100)
    runs = np.zeros(len(steps), np.intp)
    runs[1:] = ((steps[1:] - steps[:-1] > 2) | (np.abs(tones[1:] - tones[:-1]) > 2)).cumsum()
    lengths = np.bincount(runs)
    long = (lengths >= _SHORTEST_RUN)[runs]
    if not long.any():
        return None
    offset = np.bincount(runs, tones) / lengths - _median(tones[long])
    stray = (np.abs(offset) > _STRAY_SEMITONES) & (np.bincount(runs, contour.confidence[steps]) < _SURE)
    octave = np.copysign(12, offset) * stray
    kept = long & (~stray | (np.abs(offset - octave) < 3))[runs]
    return (steps[kept], (tones - octave[runs])[kept]) if kept.any() else None


def describe(contour: Contour, words: Sequence[Word], baseline: Baseline, learn: bool) -> np.ndarray | None:
    """An act's features, or None if it has no pitch. With `learn`, the baseline takes the act in.

    Shapes are relative to the act's own median, so a first act, with no baseline, lacks only two values.
    """
    found = melody(contour)
    if found is None:
        return None
    steps, tones = found
    middle, loudest = _median(tones), float(contour.energy[steps].max())
    register = (middle - baseline.semitones, loudest - baseline.db) if baseline.acts else (0.0, 0.0)
    if learn:
        baseline.add(middle, loudest)
    tones -= middle
    energy = np.maximum(contour.energy - loudest, -30)
    confidence = contour.confidence[steps]
    first, last = int(steps[0]), int(steps[-1])
    slices = first + (last - first) * _GRID
    ending = _final_contour(tones[::-1], (10 ** (energy[steps] / 20) * confidence)[::-1])

    begins = _last_word_step(contour, words, first, last)
    word = tones[min(steps.searchsorted(begins), max(len(steps) - 3, 0)) :].tolist()
    word_steps = max(last - begins, 0) + 5
    # Squashed, so that neither an actor's range nor a tracking error outweighs the shape.
    intervals = np.concatenate(
        [
            np.interp(slices, steps, tones) / 8,
            ending[:3] / 6,
            (ending[:-1] - ending[1:]) / 2,
            (ending[0] - np.minimum.accumulate(ending)[2::2]) / 4,
            (ending[0] - np.maximum.accumulate(ending)[2::2]) / 4,
            np.array([sum(word) / len(word), max(word), min(word), word[-1] - word[0], *register]) / 6,
        ]
    )
    return np.concatenate(
        [
            np.tanh(intervals),
            energy[slices.astype(np.intp)],
            [
                math.log(word_steps),
                math.log(word_steps / (len(normalise(words[-1].text)) + 1)),
                energy[min(begins, last) :].max(),
                confidence[-15:].sum() / min(len(steps), 15),
                confidence.sum() / len(steps),
                math.log1p(np.count_nonzero(energy[last:] > -15)),
            ],
        ],
        dtype=np.float32,
    )


def _median(values: np.ndarray) -> float:
    return float(np.sort(values)[len(values) // 2])


def _final_contour(backwards: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Mean pitch in bins of `_EDGES`, last first. A faint or doubtful step fills little of a bin."""
    mass, moment = np.zeros((2, len(weights) + 1))
    weights.cumsum(out=mass[1:])
    (weights * backwards).cumsum(out=moment[1:])
    edges = _EDGES * (mass[-1] / max(len(weights), _EDGES[-1]))
    summed = np.interp(edges, mass, moment)
    return (summed[1:] - summed[:-1]) / (edges[1:] - edges[:-1])


def _last_word_step(contour: Contour, words: Sequence[Word], first: int, last: int) -> int:
    word = words[-1]
    if word.start is not None and not word.estimated:
        return max(round((word.start - contour.start) / STEP), first)
    # Estimated times may have been shared out over silence, so share out the voice instead.
    sizes = [len(normalise(each.text)) + 2 for each in words[-30:]]
    return last - round((last - first) * sizes[-1] / sum(sizes))
