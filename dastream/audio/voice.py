"""Voice detection: webrtcvad behind a gate that tracks the noise floor."""

import math

import numpy as np
import webrtcvad

from dastream.audio.resample import FULL_SCALE
from dastream.inputs import SAMPLE_RATE

FRAME = 480
"""Samples in a frame: 30 ms, the longest that webrtcvad takes."""
SILENCE_DB = -100.0

ONSET = 2
"""Frames of voice in a row that start a segment. A click fills one."""
PRE_ROLL = 3
"""Frames before the onset that belong to the segment: the soft start of a word."""
HANGOVER = 8
"""Frames without voice that end a segment."""
LONGEST = 1000
"""Frames after which a segment is cut: 30 s."""

_BAND_EDGES = np.array([100, 300, 500, 800, 1200, 1800, 2600, 3800, 8000]) * FRAME // SAMPLE_RATE
_BINS = np.diff(_BAND_EDGES)
_BAND_STARTS = 2 * _BAND_EDGES[:-1]  # a bin has a real and an imaginary part
_WINDOW = np.sqrt(np.hanning(FRAME + 2)[1:-1])
_QUIETEST = _BINS * (_WINDOW**2).sum() * FULL_SCALE**2 * 10 ** (-75 / 10)
_FLOOR_BLOCK, _FLOOR_BLOCKS = 8, 10
_HALVES = np.eye(2).repeat(_FLOOR_BLOCK // 2, axis=1) * 2 / _FLOOR_BLOCK  # the mean of each half of a block
_OPEN, _CLOSE = 3.5, 2.4  # the rise that starts speech, and the one that keeps it going
_UNSURE = 33  # frames: a recording may begin in mid-word, before any pause has shown the floor


class NoiseGate:
    """Tells whether a frame stands out from steady noise of any level and colour.

    Each band's floor is its lowest power in the last 2.4 s. Speech leaves gaps in every band within that
    time, and a fan does not.
    """

    def __init__(self) -> None:
        self._block = np.zeros((_FLOOR_BLOCK, len(_BINS)))
        self._lows = np.full((2 * _FLOOR_BLOCKS, len(_BINS)), np.inf)
        self._spectrum = np.zeros(FRAME // 2 + 1, complex)
        self._weights = np.zeros(len(_BINS))
        self._frames = 0

    @property
    def level(self) -> float:
        """The last frame's power above 100 Hz, in dB below full scale."""
        power = self._block[(self._frames - 1) % _FLOOR_BLOCK].sum() * (2 / FRAME / FULL_SCALE) ** 2
        return 10 * math.log10(power + 10 ** (SILENCE_DB / 10))

    def rise(self, frame: bytes) -> float:
        """The frame's power over the floor, as the mean ratio of the bands."""
        parts = np.fft.rfft(np.frombuffer(frame, "<i2") * _WINDOW, out=self._spectrum).view(np.float64)
        bands = np.add.reduceat(parts * parts, _BAND_STARTS, out=self._block[self._frames % _FLOOR_BLOCK])
        self._frames += 1
        if self._frames % _FLOOR_BLOCK == 0:
            row = 2 * (self._frames // _FLOOR_BLOCK % _FLOOR_BLOCKS)
            self._lows[row : row + 2] = _HALVES @ self._block
            self._set_floor(self._lows.min(axis=0))
        elif self._frames < _FLOOR_BLOCK:
            self._set_floor(self._block[: self._frames].min(axis=0) * 2)
        return bands.dot(self._weights)

    def _set_floor(self, floor: np.ndarray) -> None:
        self._weights = 1 / (np.maximum(floor, _QUIETEST) * len(floor))


class VoiceDetector:
    """Cuts a stream of frames into segments of speech. Positions count frames from the stream's start."""

    def __init__(self) -> None:
        self.gate = NoiseGate()
        self.frames = 0
        self.start: int | None = None
        """Where the running segment began."""
        self.end = 0
        """Where the voice was last heard."""
        self.last_sound = 0
        """Where anything last stood out from the noise."""
        self._vad = webrtcvad.Vad(2)
        self._run = 0

    def push(self, frame: bytes) -> None:
        """Take the next `FRAME` samples."""
        self.frames += 1
        # webrtcvad hears every frame, because it adapts to the pauses.
        vote = self._vad.is_speech(frame, SAMPLE_RATE)
        loud = self.gate.rise(frame) > (_OPEN if self.start is None else _CLOSE)
        if loud or self.frames <= _UNSURE:
            self.last_sound = self.frames
        self._run = self._run + 1 if loud and vote else 0
        if self.start is None:
            if self._run >= ONSET:
                self.start, self.end = max(self.frames - self._run - PRE_ROLL, self.end), self.frames
            return
        if self._run:
            self.end = self.frames
        if self.frames - self.end >= HANGOVER or self.frames - self.start >= LONGEST:
            self.start, self._run = None, 0

    def skip(self, frames: int) -> None:
        """Pass over frames that were lost, which ends the running segment."""
        self.frames += frames
        self.start, self.end, self._run = None, self.frames, 0
