"""F0 and energy of a stream, from overlapping windows, in a bounded history."""

from typing import NamedTuple

import numpy as np
import pyworld

from dastream.audio.periodicity import CLEAR, HIGHEST_HZ, LOWEST_HZ, RATE, autocorrelation
from dastream.audio.resample import FULL_SCALE
from dastream.audio.voice import SILENCE_DB
from dastream.inputs import SAMPLE_RATE

STEP = 0.01
"""Seconds between the values of a contour."""
STEP_SAMPLES = round(STEP * SAMPLE_RATE)
HOP = 24
"""Values that each window settles."""
CONTEXT = 9
"""Values of audio on each side of them. DIO finds no voice at a window's edges."""

_ROWS = 3
_AGREEMENT = 0.08
# Where the two trackers differ, autocorrelation wins if it is clear, and else DIO above the clarity of noise.
_NOISE = 0.15
# A low-pass filter at 1.6 kHz, from one step's samples to its own and `_SPILL` of each neighbour's at `RATE`.
_SPILL, _DECIMATION = 4, SAMPLE_RATE // RATE
_LAGS = np.arange(STEP_SAMPLES)[:, None] - _DECIMATION * np.arange(-_SPILL, round(STEP * RATE) + _SPILL)
_DECIMATOR = np.sinc(_LAGS / 5) / 5 * np.interp(_LAGS, np.arange(-16, 17), np.hamming(33), 0, 0)
_WINDOW_BYTES = (HOP + 2 * CONTEXT) * STEP_SAMPLES * 2


class Contour(NamedTuple):
    """A stretch of audio, one value every `STEP` seconds."""

    start: float
    """The time of the first value."""
    pitch: np.ndarray
    """Hz; 0 where unvoiced."""
    energy: np.ndarray
    """dB below full scale; `SILENCE_DB` where audio was lost."""
    confidence: np.ndarray
    """In the pitch, from 0 to 1: how periodic the sound is, and whether two trackers agree on it."""


def analyse(window: bytes, count: int, with_pitch: bool) -> np.ndarray:
    """Rows of pitch, energy and confidence for `count` steps that follow a window's first `CONTEXT`."""
    samples = np.frombuffer(window, "<i2") / FULL_SCALE
    steps = samples.reshape(-1, STEP_SAMPLES)[CONTEXT - 1 : CONTEXT + count]
    power = np.vecdot(steps, steps) / STEP_SAMPLES - (steps.sum(axis=1) / STEP_SAMPLES) ** 2
    rows = np.zeros((_ROWS, count), np.float32)
    rows[1] = 10 * np.log10((power[:-1] + power[1:]) / 2 + 10 ** (SILENCE_DB / 10))
    if with_pitch:
        rows[0], rows[2] = _pitch(_decimated(samples), count)
    return rows


def _decimated(samples: np.ndarray) -> np.ndarray:
    """The samples at `RATE`. One matrix product does it in a third of a convolution's time."""
    shares = samples.reshape(-1, STEP_SAMPLES) @ _DECIMATOR
    low = shares[:, _SPILL:-_SPILL].copy()
    low[1:, :_SPILL] += shares[:-1, -_SPILL:]
    low[:-1, -_SPILL:] += shares[1:, :_SPILL]
    return low.ravel()


def _pitch(low: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    rough, times = pyworld.dio(low, RATE, LOWEST_HZ, HIGHEST_HZ, frame_period=1000 * STEP)
    wanted = slice(CONTEXT, CONTEXT + count)
    world = pyworld.stonemask(low, rough[wanted], times[wanted], RATE)
    other, clarity = autocorrelation(low, np.arange(CONTEXT - 1, CONTEXT + count + 1) * round(STEP * RATE))
    agreed = np.abs(world - other) < _AGREEMENT * other
    pitch = np.where(agreed | (clarity < CLEAR), world * (agreed | (clarity > _NOISE)), other)
    confidence = (clarity + agreed / 2) / 1.5
    # A formant can pass for a high pitch, above all on a telephone line, so high pitch must be clearer.
    return pitch * (confidence > 0.08 + pitch / 1600), confidence


class PitchTracker:
    """Keeps the newest `size` values. Positions count steps from the stream's start."""

    def __init__(self, size: int) -> None:
        self.settled = 0
        """Values before this position will not change."""
        self._size = size
        self._values = np.zeros((_ROWS, size), np.float32)
        self._audio = bytearray(CONTEXT * STEP_SAMPLES * 2)
        self._last_sound = 0
        self._tail: np.ndarray | None = None

    def push(self, samples: bytes, last_sound: int) -> None:
        """Take whole steps of audio. Pitch is not sought for values that all lie after `last_sound`."""
        self._audio += samples
        self._last_sound, self._tail = last_sound, None
        while len(self._audio) >= _WINDOW_BYTES:
            self._store(self._analyse(_WINDOW_BYTES, HOP))
            del self._audio[: HOP * STEP_SAMPLES * 2]

    def skip(self, steps: int) -> None:
        """Settle what has been heard, and pass over steps that were lost."""
        self._store(self._unsettled())
        lost = np.zeros((_ROWS, min(steps, self._size)), np.float32)
        lost[1] = SILENCE_DB
        self.settled += steps - lost.shape[1]
        self._store(lost)
        self._audio, self._tail = bytearray(CONTEXT * STEP_SAMPLES * 2), None

    def read(self, first: int, last: int, settled_only: bool) -> tuple[int, np.ndarray]:
        """The rows that are held from `first` up to `last`, and the position of their first value."""
        first = max(first, self.settled - self._size, 0)
        rows = self._values.take(np.arange(first, min(last, self.settled)) % self._size, axis=1)
        if last > self.settled and not settled_only:
            tail = self._unsettled()[:, max(first - self.settled, 0) : last - self.settled]
            rows = np.concatenate([rows, tail], axis=1)
        return first, rows

    def _unsettled(self) -> np.ndarray:
        if self._tail is None:
            self._tail = self._analyse(len(self._audio), len(self._audio) // (2 * STEP_SAMPLES) - CONTEXT)
        return self._tail

    def _analyse(self, size: int, count: int) -> np.ndarray:
        return analyse(bytes(self._audio[:size]), count, self._last_sound >= self.settled)

    def _store(self, rows: np.ndarray) -> None:
        count = rows.shape[1]
        self._values[:, np.arange(self.settled, self.settled + count) % self._size] = rows
        self.settled += count
