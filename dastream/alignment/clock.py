"""Puts one speaker's words on the engine's clock, whatever clock their recogniser keeps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from dastream.alignment import matching
from dastream.alignment.matching import LEAD, TAIL, Fit, Run, Span
from dastream.alignment.track import Track
from dastream.words import Word

DOUBTFUL = "the words do not clearly match the audio"
NO_AUDIO = "no audio"

_ENDPOINT = 1.5  # seconds that a recogniser may wait for silence, on top of its delay
_EARLY = 0.4  # seconds by which words may overtake their audio
_SAME = 0.15  # offsets this close are one clock
_AGREEMENT = 0.15  # what each transcript that had the same offset is worth
_MARGIN = 0.08  # by which the best match must beat any that is elsewhere
_ELSEWHERE = 0.4  # seconds
_SLACK, _MOST_SLACK = 0.12, 0.8  # seconds of speech that are left over around the words
_LONGEST_PAUSE = 10.0  # seconds; a larger step ahead of the engine's clock is a jump
_OVERDUE = 15.0  # seconds for which speech without words may still explain a transcript
_MOST_RUNS, _MOST_SEGMENTS = 8, 24


class Placement(NamedTuple):
    """Where words lie."""

    words: Sequence[Word]
    """Without those that were heard in silence."""
    offset: float = 0.0
    """Seconds to add to their times, if they have any."""
    doubt: str | None = NO_AUDIO
    """Why the audio at those times may not be theirs."""

    def span(self) -> Span | None:
        """When the words began and ended, on the engine's clock."""
        start, end = self.words[0].start, self.words[-1].end
        return None if start is None or end is None else (start + self.offset, end + self.offset)


class _Option(NamedTuple):
    cost: float
    offset: float
    fit: Fit
    trusted: bool
    """Several finals in a row had this offset."""


class Clock:
    """Estimates the recogniser's offset anew for each utterance, and trusts it more as it stays the same."""

    def __init__(self, max_delay: float) -> None:
        self.lag = 0.5
        """Seconds by which final words usually follow their speech."""
        self._lag_spread = 1.0
        self._pace = 1.0  # how long the speaker takes over words, against the usual
        self._window = max_delay + _ENDPOINT
        self._offset: float | None = None
        self._agreed = 0  # how many finals in a row the audio has put at that offset
        self._reached = -math.inf  # where the last final ended, on the recogniser's clock
        self._pending: Placement | None = None  # the last partial

    def follow(self, other: "Clock") -> None:
        """Try another speaker's offset next, as one recogniser often serves several."""
        if other._offset is not None and self._pending is None and self._agreed <= other._agreed:
            self._offset, self._agreed, self._reached = other._offset, other._agreed, other._reached

    def forget_partial(self) -> None:
        """The last partial will get no final."""
        self._pending = None

    def forget_guess(self) -> None:
        """Drop the visitor's pace, and an offset that no audio has borne out."""
        self._pace = 1.0
        if not self._agreed:
            self._offset = None

    def place(
        self, words: Sequence[Word], now: float, track: Track | None, *, final: bool, ends: bool, floor: float
    ) -> Placement:
        """Place words that came at `now`. Without audio they start no earlier than `floor`."""
        timed = words[0].start is not None
        placed = None
        if track and track.channel.until > now - self._window:
            if timed:
                placed = self._by_times(words, now, track, final, ends)
            if not timed or (words[0].estimated and not (placed and placed.doubt is None)):
                placed = self._by_length(words, now, track, ends)
            if (placed is None or placed.doubt) and self._in_silence(words, now, track):
                if final and len(words) > 2:
                    track.missed(" ".join([word.text for word in words]))
                placed = Placement([])
        if placed is None:
            doubt = DOUBTFUL if track and track.health(now).state == "ok" else NO_AUDIO
            placed = Placement(words, self._by_arrival(words, now, floor) if timed else 0.0, doubt)
        elif final and track and placed.words and (span := placed.span()):
            exact = placed.doubt is None and not placed.words[-1].estimated
            track.claim(span[1], now + _ENDPOINT if exact else math.inf)
            self._lag_spread += 0.2 * (abs(now - span[1] - self.lag) - self._lag_spread)
            self.lag += 0.2 * (now - span[1] - self.lag)
        self._pending = None if final or not placed.words else placed
        if final and placed.words and placed.words[-1].end is not None and placed.offset:
            self._offset, self._reached = placed.offset, placed.words[-1].end
        return placed

    def _running(self, start: float) -> float | None:
        """The last final's offset, unless the recogniser's clock has gone back since."""
        return self._offset if start > self._reached - _SAME else None

    def _by_arrival(self, words: Sequence[Word], now: float, floor: float) -> float:
        """With no speech to match, keep the recogniser's pauses for as long as its clock is believable."""
        start, end = words[0].start, words[-1].end
        assert start is not None and end is not None
        if self._pending and (span := self._pending.span()):
            offset = self._pending.offset
            if (
                -_LONGEST_PAUSE < start + offset - span[0] < _LONGEST_PAUSE
                and now - end - offset < self._window
            ):
                return offset
        running = self._running(start)
        if running is not None and now - end - running < self._window:
            ahead = end + running > now + self._window
            if not ahead or start - self._reached < _LONGEST_PAUSE:
                return running
        self._agreed = 0
        return max(now - end, floor - start)

    def _by_times(
        self, words: Sequence[Word], now: float, track: Track, final: bool, ends: bool
    ) -> Placement | None:
        runs = matching.runs(words)
        pending = self._pending.offset if self._pending and self._pending.doubt is None else None
        if pending is not None and not final and -_EARLY <= now - runs[-1].end - pending < self._window:
            speech = _speech(track, runs[0].start + pending)
            if matching.overlap(speech, runs[-1].start + pending, runs[-1].end + pending):
                return Placement(_audible(words, runs, speech, pending), pending, None)
        spoken, running = runs[-_MOST_RUNS:], self._running(runs[0].start)
        speech, ranked = self._rank(spoken, now, track, ends, running, pending)
        possible = [option for option in ranked if option.fit.possible]
        if ranked and ranked[0].trusted and len(words) <= 2 and track.health(now).state == "ok":
            start, end = runs[0].start + ranked[0].offset, runs[-1].end + ranked[0].offset
            if not matching.overlap(speech, start - 0.3, end + 0.3):  # nobody spoke, and nothing suits better
                return Placement([])
        if not possible:
            return None
        cost, offset, fit, trusted = possible[0]
        sure = (fit.anchored or trusted) and not any(
            other.cost < cost + _MARGIN and abs(other.offset - offset) > _ELSEWHERE for other in possible
        )
        start, end = spoken[0].start, spoken[-1].end
        first, last = matching.enclosing(speech, start + offset, end + offset)
        slack = last - max(first, track.claimed) - (end - start)
        if (
            ends
            and not trusted
            and len(spoken) == len(runs)
            and first > track.claimed
            and _SLACK < slack < _MOST_SLACK
        ):
            offset = first + matching.loudest(track.channel.contour(first, last).energy, end - start) - start
        else:
            offset += matching.correction(spoken, speech, offset, ends)
            sure = sure and (trusted or not ends or slack < _MOST_SLACK or end - start > 2 * _MOST_SLACK)
        if running is not None and abs(offset - running) < _SAME:
            offset = running + (offset - running) / (1 + min(self._agreed, 3))
            self._agreed += final
        elif final:
            self._agreed = int(sure)
        if pending is not None and abs(offset - pending) < 0.02:  # unchanged words need no decoding
            offset = pending
        if not sure:
            return Placement(words, offset, DOUBTFUL)
        return Placement(_audible(words, runs, _speech(track, runs[0].start + offset), offset), offset, None)

    def _rank(
        self,
        spoken: Sequence[Run],
        now: float,
        track: Track,
        ends: bool,
        running: float | None,
        pending: float | None,
    ) -> tuple[list[Span], list[_Option]]:
        """The speech within reach, and the offsets worth trying on it, best first."""
        start, end = spoken[0].start, spoken[-1].end
        earliest, latest = now - self._window - end, now + _EARLY - end
        if running is not None and self._agreed > 1 and running > latest - _OVERDUE:
            earliest = min(earliest, running)
        speech = _speech(track, start + earliest - 0.5)[-_MOST_SEGMENTS:]
        options = []
        for offset in (*matching.offsets(spoken, speech), track.claimed - start, running, pending):
            if offset is not None and earliest <= offset <= latest:
                fit = matching.fit(spoken, speech, offset, track.claimed, ends)
                agreed = min(self._agreed, 3) if running is not None and abs(offset - running) < _SAME else 0
                again = pending is not None and abs(offset - pending) < _SAME
                cost = fit.cost + self._surprise(now - end - offset, ends) - _AGREEMENT * (agreed + again)
                options.append(_Option(cost, offset, fit, agreed > 1))
        return speech, sorted(options)

    def _by_length(self, words: Sequence[Word], now: float, track: Track, ends: bool) -> Placement | None:
        expected = matching.duration(words) * self._pace
        since = max(track.claimed, now - self._window - 2.5 * expected)
        speech = [
            (start, end) for start, end in _speech(track, since) if end > since + 0.2 or start > since + 0.1
        ]
        ranked = sorted(
            (cost + 2 * self._surprise(now - taken[-1][1], ends), taken, possible)
            for cost, taken, possible in matching.stretches(expected, speech[-_MOST_SEGMENTS:], ends)
            if taken[-1][1] > now - self._window
        )
        if not ranked:
            return None
        cost, taken, possible = ranked[0]
        rival = any(
            other < cost + 2 * _MARGIN and abs(rest[-1][1] - taken[-1][1]) > _ELSEWHERE
            for other, rest, _ in ranked
        )
        sure = possible and not rival
        if sure and ends and len(words) > 2:
            self._pace *= (matching.overlap(taken, since, now) / expected) ** 0.2
        return Placement(matching.spread_over(words, taken), 0.0, None if sure else DOUBTFUL)

    def _surprise(self, lag: float, ends: bool) -> float:
        """The cost of an unusual lag, and of an utterance that ends where speech may well go on."""
        return 0.04 * min(abs(lag - self.lag) / (self._lag_spread + 0.2), 5.0) + 0.15 * (ends and lag < 0.15)

    def _in_silence(self, words: Sequence[Word], now: float, track: Track) -> bool:
        """Whether no speech is left that the words could belong to, however late they are."""
        length = matching.duration(words)
        since = max(track.claimed + 0.3, now - _OVERDUE - length)
        if now < track.settled_at:  # the last words may have taken these ones' speech
            since = min(since, now - self._window - length)
        return track.heard_silence(since, now, min(length, 2.0))


def _speech(track: Track, since: float) -> list[Span]:
    """Where words may lie from `since` on."""
    found = track.channel.speech(since - LEAD, math.inf)
    return [(start + LEAD, end - TAIL) for start, end in found if end - start > LEAD + TAIL]


def _audible(
    words: Sequence[Word], runs: Sequence[Run], speech: Sequence[Span], offset: float
) -> Sequence[Word]:
    """The words, less a first one that lies apart in silence: the stray "the" of some recognisers."""
    first = words[0]
    assert first.start is not None and first.end is not None
    apart = len(runs) > 1 and runs[1].first == 1
    if len(words) > 1 and (apart or first.end - first.start > 1.0) and speech:
        margin = 0.2 if apart else -0.05
        if not matching.overlap(speech, runs[0].start + offset - margin, first.end + offset + margin):
            return words[1:]
    return words
