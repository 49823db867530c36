"""One speaker's recogniser: what it has sent, and how long to wait for more."""

import math
from collections.abc import Sequence

from dastream.alignment.clock import Clock, Placement
from dastream.alignment.matching import duration
from dastream.alignment.track import Track
from dastream.inputs import Transcript
from dastream.words import Word, normalise

_REMEMBERED_FINALS = 128
_REDELIVERY = 300.0  # seconds; later, equal times are a coincidence, unless the broker kept the message
_ONSET = 0.15  # seconds that the voice detector needs to notice speech
_TAIL = 0.25  # seconds of speech after a word's end that are still that word
_LONGEST_HOLD = 15.0  # seconds that speech without words can keep a turn open


class Speaker:
    """Times are seconds on the engine's clock."""

    def __init__(self, wait: float, max_delay: float) -> None:
        self.clock = Clock(max_delay)
        self.track: Track | None = None
        """The microphone that the last words were matched to."""
        self.end = -math.inf
        """Where the last final word ended, if that is known."""
        self.in_turn = False
        """There are final words, and their turn has not ended."""
        self.guessing = False
        """A partial awaits its final."""
        self._wait, self._max_delay = wait, max_delay
        self._partial: str | None = None
        self._news = -math.inf
        self._patience = 0.0
        self._finals: dict[int, float] = {}

    def repeats(self, transcript: Transcript, words: Sequence[Word], now: float) -> bool:
        """Whether the transcript brings nothing new. Its text alone never makes a final a repeat."""
        if not transcript.final:
            return not self.guessing and transcript.text == self._partial  # it has been withdrawn
        if not words or (transcript.id is None and words[0].start is None):
            return False
        key = hash((transcript.id, *[(normalise(word.text), word.start, word.end) for word in words]))
        seen = self._finals.pop(key, None)
        self._finals[key] = now
        if len(self._finals) > _REMEMBERED_FINALS:
            del self._finals[next(iter(self._finals))]
        return seen is not None and (transcript.late or now - seen < _REDELIVERY)

    def note(
        self, transcript: Transcript, placed: Placement, track: Track | None, ends: bool, now: float
    ) -> None:
        """Take account of a transcript that has been passed on to the tagger."""
        if placed.words and (transcript.final or transcript.text != self._partial):
            self._news, self.track = now, track if placed.doubt is None else None
        if transcript.final and placed.words:
            span = placed.span()
            self.in_turn, self.end = True, span[1] if span else -math.inf
            # A recogniser that sends no partials is silent for about as long as its pieces last.
            self._patience = 1.0 if self.guessing else max(min(duration(placed.words), self._max_delay), 1.0)
        self.guessing = bool(placed.words) and not transcript.final
        self._partial = transcript.text if self.guessing else None
        self.in_turn = self.in_turn and not ends

    def end_turn(self) -> None:
        """The turn is over, and any partial is withdrawn."""
        self.in_turn = self.guessing = False
        self.clock.forget_partial()

    def leave(self) -> None:
        """The dialog is over."""
        self.end, self._partial = -math.inf, None
        self.clock.forget_guess()

    def deadline(self, now: float) -> float:
        """When to end the turn and withdraw the partial, as far as is known at `now`."""
        if not (self.in_turn or self.guessing):
            return math.inf
        track, wait = self.track, self._wait
        due = self._news + wait + (self._max_delay if self.guessing else self._patience)
        if track is None or not track.live(now):
            return due
        speech = track.channel.speech(self._news if self.guessing else self.end + _TAIL, math.inf)
        if not self.guessing and not (speech and speech[0][0] < self.end + max(wait, _TAIL + 0.05)):
            return self.end + wait + _ONSET
        if speech:  # the speaker went on, and the recogniser is behind
            due = max(due, speech[-1][1] + wait + self.clock.lag + 0.5)
        return min(due, self._news + max(_LONGEST_HOLD, wait + self._max_delay))
