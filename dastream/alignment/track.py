"""A microphone channel, and how far transcripts have accounted for its speech."""

import math

from dastream.audio.channel import Channel, SpeechMark
from dastream.audio.pitch import STEP
from dastream.audio.voice import SILENCE_DB
from dastream.health import MicrophoneHealth
from dastream.inputs import Audio

STALLED = 1.0
"""Seconds without audio after which a microphone has stopped."""
_MUTED = 3.0  # seconds of zeros
_ZEROS_DB = SILENCE_DB + 1
_DEAF_AFTER = 2  # different sentences in a row that it heard nothing of
_UNANSWERED = 5.0  # seconds of speech
_UNRELATED = 30.0  # seconds of silence


class Track:
    """All times are seconds on the engine's clock."""

    def __init__(self, speaker: str, now: float) -> None:
        self.speaker = speaker
        self.channel = Channel()
        self.speaking_since: float | None = None
        self.claimed = -math.inf
        """Where the last final words ended."""
        self.settled_at = -math.inf
        """From then on, no other words are expected for that speech."""
        self.drawn = -math.inf
        """How far its contour has been given out."""
        self._unheard: set[int] = set()
        self._unanswered = 0.0
        self._answered_at = -math.inf
        self._overdue_from = math.inf
        self._last_sound = now

    def push(self, audio: Audio, now: float) -> list[SpeechMark]:
        """Take audio, and return where speech started and stopped."""
        marks = self.channel.push(audio.samples, now, audio.after_gap)
        if self.channel.level > _ZEROS_DB:
            self._last_sound = now
        return [mark for mark in marks if self._note(mark)]

    def stop(self) -> SpeechMark:
        """End the running speech of a microphone that has stalled."""
        mark = SpeechMark(False, self.channel.until)
        self._note(mark)
        return mark

    def live(self, now: float) -> bool:
        """Whether audio still comes."""
        return now - self.channel.until < STALLED

    def heard_silence(self, start: float, now: float, least: float) -> bool:
        """Whether a working microphone found no speech from `start` on, in `least` seconds or more."""
        if self.deaf or not self.live(now) or self.channel.speech(start, math.inf):
            return False
        energy = self.channel.contour(min(start, now - least - 0.5), now, settled_only=True).energy
        return len(energy) * STEP >= least and bool((energy > _ZEROS_DB).mean() > 0.9)

    @property
    def deaf(self) -> bool:
        """Whether it misses what the recogniser hears, as the wrong device would."""
        return len(self._unheard) >= _DEAF_AFTER

    def missed(self, sentence: str) -> None:
        """Note a whole sentence that came in silence. Recognisers invent the same few, so repeats are one."""
        self._unheard.add(hash(sentence))

    def claim(self, end: float, settled_at: float) -> None:
        """Note that final words were matched to the speech up to `end`."""
        self.claimed, self.settled_at = end, settled_at
        self._unheard.clear()

    def answer(self, now: float) -> None:
        """Note that the recogniser has sent words."""
        self._unanswered, self._answered_at, self._overdue_from = 0.0, now, math.inf

    def unanswered_since(self) -> float:
        """When the speech that no words have followed had added up to 5 s; infinity if it has not."""
        if self.speaking_since is None:
            return self._overdue_from
        # A recogniser without partials is silent until the speech ends, which a channel forces after 30 s.
        return min(self._overdue_from, max(self.speaking_since, self._answered_at) + 30)

    def health(self, now: float) -> MicrophoneHealth:
        """Its state, for the status."""
        muted, age = now - self._last_sound > _MUTED, round(min(now - self.channel.until, now), 1)
        return MicrophoneHealth(
            "stalled" if not self.live(now) else "zeros" if muted else "deaf" if self.deaf else "ok",
            round(self.channel.level, 1),
            age,
        )

    def _note(self, mark: SpeechMark) -> bool:
        """Whether the mark is news."""
        if mark.started:
            self.speaking_since = mark.at
            if not self.channel.speech(
                mark.at - _UNRELATED, mark.at - STEP
            ):  # a day's coughs must not add up
                self._unanswered = 0.0
        elif self.speaking_since is None:
            return False
        else:
            self._unanswered += max(mark.at - max(self.speaking_since, self._answered_at), 0)
            if self._unanswered >= _UNANSWERED:
                self._overdue_from = min(self._overdue_from, mark.at)
            self.speaking_since = None
        return True
