"""Turns words into tokens: each word with its timing, and what the other speakers were doing."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import pairwise

import msgspec

from dastream.words import Word, normalise

END = "</s>"
"""The word of the token that closes a turn. It has no label, but the last words can see it."""


class Token(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """All that a model may know of one word. It holds nothing later than the word's end.

    Profiles store tokens, so a change here needs a new profile format.
    """

    word: str
    timing: tuple[float, ...] = ()
    """The values that `TIMING` names, or none if the word has no true times."""
    context: str = ""
    """The label of the other side's last final act."""
    heard: str = ""
    """The other side's last word."""
    fresh: bool = False
    """The speaker has ended no turn since that act."""
    boundary: bool | None = None
    """Whether the word ends an act, where boundaries are given."""


_FRAME = 0.025
_BIN_EDGES = (0, 10, 20, 30, 40, 50, 60, 80, 120)  # frames before the token's end
_BINS = [((1 << far) - (1 << near), far - near) for near, far in pairwise(_BIN_EDGES)]
_HORIZON = _BIN_EDGES[-1] * _FRAME

TIMING = (
    "pause",
    "duration",
    "since_others",
    "others_words",
    "since_act",
    "act_duration",
    "own_share",
    "others_speaking",
    *(f"overlap_{edge * _FRAME:g}" for edge in _BIN_EDGES[1:]),
)
"""Seconds of pause before the word, of the word, and since another's word ended; the others' words since
the speaker's previous one; seconds since their last final act ended, and its length; the speaker's share of
the recent words; how many others spoke lately; and the share of each bin that their speech filled."""
LONGEST_PAUSE = 30.0
_ALONE = (0.0,) * (1 + len(_BINS))
_FADING = 0.98  # of a speaker's share, at each word


class _View:
    """What one speaker knows of the others."""

    __slots__ = ("act", "context", "fresh", "heard", "others_words", "share")

    def __init__(self, context: str = "", heard: str = "") -> None:
        self.context, self.heard, self.fresh = context, heard, bool(context)
        self.others_words, self.share = 0, 0.0
        self.act: tuple[float, float] | None = None  # the start and end of the act that `context` labels


class Scene:
    """The recent final words and acts of one dialog. Times are seconds on any one clock."""

    def __init__(self) -> None:
        self._recent: deque[tuple[str, float, float]] = deque(maxlen=48)
        self._views: dict[str | None, _View] = {None: _View()}  # None: one who has not spoken yet

    def token(self, speaker: str, word: Word, previous: Word | None, boundary: bool | None = None) -> Token:
        """The token of a word that follows the speaker's `previous` one."""
        view = self._view(speaker)
        timing: tuple[float, ...] = ()
        if word.start is not None and word.end is not None and not word.estimated:
            pause = LONGEST_PAUSE
            if previous is not None and previous.end is not None:
                pause = min(max(word.start - previous.end, 0.0), LONGEST_PAUSE)
            timing = (pause, max(word.end - word.start, 0.0), *self._others(speaker, word.end))
        return Token(normalise(word.text), timing, view.context, view.heard, view.fresh, boundary)

    def closing(self, speaker: str, last: Word, silence: float) -> Token:
        """The token that ends a turn `silence` seconds after its last word."""
        view = self._view(speaker)
        timing: tuple[float, ...] = ()
        if last.end is not None and not last.estimated:
            timing = (silence, 0.0, *self._others(speaker, last.end + silence))
        token = Token(END, timing, view.context, view.heard, view.fresh)
        view.fresh = False
        return token

    def add_word(self, speaker: str, word: Word) -> None:
        """Note a final word."""
        own = self._view(speaker)
        own.others_words, own.share = 0, own.share * _FADING + (1 - _FADING)
        spelling = normalise(word.text)
        for name, view in self._views.items():
            if name != speaker:
                view.heard = spelling
                view.others_words += 1
                view.share *= _FADING
        if word.start is not None and word.end is not None and not word.estimated:
            self._recent.append((speaker, word.start, word.end))

    def add_act(self, speaker: str, label: str, words: Sequence[Word] = ()) -> None:
        """Note a final act."""
        start, end = (words[0].start, words[-1].end) if words else (None, None)
        for name, view in self._views.items():
            if name != speaker:
                view.context, view.fresh = label, True
                view.act = None if start is None or end is None else (start, end)

    def _view(self, speaker: str) -> _View:
        view = self._views.get(speaker)
        if view is None:
            view = self._views[speaker] = _View(self._views[None].context, self._views[None].heard)
        return view

    def _others(self, speaker: str, now: float) -> tuple[float, ...]:
        since, frames, speakers = LONGEST_PAUSE, 0, set()
        for name, start, end in reversed(self._recent):
            if name == speaker or end > now:
                continue
            age = now - end
            if age < since:
                since = age
            if age > _HORIZON:
                break
            speakers.add(name)
            frames |= (1 << int(min(now - min(start, end), _HORIZON) / _FRAME)) - (1 << int(age / _FRAME))
        view, since_act, length = self._views[speaker], LONGEST_PAUSE, 0.0
        if view.act:
            since_act, length = min(max(now - view.act[1], 0.0), LONGEST_PAUSE), view.act[1] - view.act[0]
        past = (since, view.others_words, since_act, max(length, 0.0), view.share)
        if not speakers:
            return past + _ALONE
        return (*past, len(speakers), *[(frames & mask).bit_count() / size for mask, size in _BINS])


def silence_between(earlier: Word, later: Word) -> float:
    """Seconds between two words; minus infinity if either has no time."""
    if earlier.end is None or later.start is None:
        return -math.inf
    return later.start - earlier.end + 1e-6  # so that 1.4 - 0.9 is not less than 0.5
