"""One microphone channel: when it heard speech, and with what pitch and energy."""

import math
from collections import deque
from typing import NamedTuple

from dastream.audio.pitch import STEP, STEP_SAMPLES, Contour, PitchTracker
from dastream.audio.voice import FRAME, VoiceDetector
from dastream.inputs import SAMPLE_RATE

HISTORY = 60.0
"""Seconds of the past that a channel keeps."""
LONGEST_DELAY = 2.0
"""Audio that comes this many seconds later than its samples account for follows a gap."""

_FRAME_SECONDS = FRAME / SAMPLE_RATE
_FRAME_BYTES = 2 * FRAME
_STEPS_A_FRAME = FRAME // STEP_SAMPLES
_DRIFT_CHECK = 10.0
_CLOCK_SLACK = 0.002


class SpeechMark(NamedTuple):
    """Speech started or stopped."""

    started: bool
    at: float
    """When it did, which is a little before it could be known."""


class Channel:
    """All times are seconds on the caller's clock. How the audio is cut into blocks changes nothing."""

    def __init__(self, history: float = HISTORY) -> None:
        self.until = -math.inf
        """The time of the newest sample."""
        self._history = history
        self._voice = VoiceDetector()
        self._pitch = PitchTracker(round(history / STEP))
        self._segments: deque[tuple[int, int]] = deque()
        self._pending = b""
        self._origin = 0.0
        self._least_delay = math.inf
        self._next_check = 0.0

    @property
    def speaking(self) -> bool:
        """Whether a segment of speech is running."""
        return self._voice.start is not None

    @property
    def level(self) -> float:
        """The newest 30 ms in dB below full scale; -100 for all zeros."""
        return self._voice.gate.level

    def push(self, samples: bytes, now: float, after_gap: bool = False) -> list[SpeechMark]:
        """Take 16-bit samples at `SAMPLE_RATE`, the last of which was heard at `now` or shortly before."""
        marks: list[SpeechMark] = []
        began = now - len(samples) / (2 * SAMPLE_RATE)
        if self.until == -math.inf:
            self._origin = began
        elif after_gap or began - self.until > LONGEST_DELAY:
            self._skip_to(began, marks)
        audio = self._pending + samples
        whole = len(audio) - len(audio) % _FRAME_BYTES
        self._pending = audio[whole:]
        self._keep_time(now, self._voice.frames * _FRAME_SECONDS + len(audio) / (2 * SAMPLE_RATE))
        for offset in range(0, whole, _FRAME_BYTES):
            frame, running = audio[offset : offset + _FRAME_BYTES], self._voice.start
            self._voice.push(frame)
            self._pitch.push(frame, self._voice.last_sound * _STEPS_A_FRAME)
            if running is None and self._voice.start is not None:
                marks.append(SpeechMark(True, self._time(self._voice.start)))
            elif running is not None and self._voice.start is None:
                marks.append(self._close(running))
        return marks

    def speech(self, start: float, end: float) -> list[tuple[float, float]]:
        """The speech between two times, oldest first. A running segment reaches to its newest voice."""
        running = [] if self._voice.start is None else [(self._voice.start, self._voice.end)]
        found = []
        for first, last in reversed([*self._segments, *running]):
            if self._time(last) <= start:
                break
            if self._time(first) < end:
                found.append((max(self._time(first), start), min(self._time(last), end)))
        return found[::-1]

    def contour(self, start: float, end: float, settled_only: bool = False) -> Contour:
        """Pitch and energy between two times, as far as they are held.

        The newest 0.1 to 0.3 s are not settled: they are analysed on demand, and may differ when asked for
        again after more audio.
        """
        low, high = self._origin, max(self.until, self._origin) + STEP
        first, last = (round((min(max(time, low), high) - low) / STEP) for time in (start, end))
        first, rows = self._pitch.read(first, last, settled_only)
        return Contour(self._origin + first * STEP, *rows)

    def _time(self, frame: int) -> float:
        return self._origin + frame * _FRAME_SECONDS

    def _close(self, start: int) -> SpeechMark:
        self._segments.append((start, self._voice.end))
        while (self._voice.end - self._segments[0][1]) * _FRAME_SECONDS > self._history:
            self._segments.popleft()
        return SpeechMark(False, self._time(self._voice.end))

    def _skip_to(self, time: float, marks: list[SpeechMark]) -> None:
        if self._voice.start is not None:
            marks.append(self._close(self._voice.start))
        lost = max(round((time - self._time(self._voice.frames)) / _FRAME_SECONDS), 0)
        self._voice.skip(lost)
        self._pitch.skip(lost * _STEPS_A_FRAME)
        self._pending = b""
        self._origin = time - self._voice.frames * _FRAME_SECONDS

    def _keep_time(self, now: float, heard: float) -> None:
        """Blocks come in bursts, so count samples; sound cards drift, so follow the promptest blocks."""
        delay = now - self._origin - heard
        self._least_delay = min(self._least_delay, delay)
        if delay < -_CLOCK_SLACK or heard >= self._next_check:
            if abs(self._least_delay) > _CLOCK_SLACK:
                self._origin += self._least_delay
            self._least_delay, self._next_check = math.inf, heard + _DRIFT_CHECK
        self.until = min(self._origin + heard, now)
