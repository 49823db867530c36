"""Scores the ways in which words can lie on detected speech. Costs are roughly seconds of mismatch."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dastream.audio.pitch import STEP
from dastream.words import Word, spread

Span = tuple[float, float]

LEAD, TAIL = 0.085, 0.015
"""Seconds by which detected speech starts before its first word, and outlasts its last."""
_PAUSE = 0.3  # the voice detector bridges shorter ones
_EDGE = 0.4  # speech this near the words, but not under them, speaks against a match
_NEAR = 0.25  # seconds of breath or echo that may surround words
_SAME_EDGE = 0.15
_ENDPOINT = 0.6
_FADE = 0.05  # seconds at a word's end that are too quiet to find it by
_END_WEIGHT = 0.5  # speech starts sharply and fades out, so its end says less than its start


class Run(NamedTuple):
    """Words with no pause among them."""

    start: float
    end: float
    first: int
    """The index of its first word."""


class Fit(NamedTuple):
    """How well timed words lie on the speech at one offset."""

    cost: float
    possible: bool
    """Most of the words lie on speech that no earlier words took."""
    anchored: bool
    """The speech starts or stops where the words do."""


def runs(words: Sequence[Word]) -> list[Run]:
    """The runs of timed words. Recognisers stretch a word over the silence before it, which is left out."""
    found: list[Run] = []
    start = end = -math.inf
    first = 0
    for index, word in enumerate(words):
        assert word.start is not None and word.end is not None
        begins = word.start
        if word.end - begins > 1.0:
            begins = max(begins, word.end - 0.5 - 0.1 * len(word.text))
        if begins - end >= _PAUSE:
            if index:
                found.append(Run(start, end, first))
            start, first = begins, index
        end = word.end
    return [*found, Run(start, end, first)]


def overlap(speech: Sequence[Span], start: float, end: float) -> float:
    """Seconds of speech between two times."""
    total = 0.0
    for first, last in speech:
        if first >= end:
            break
        if last > start:
            total += (last if last < end else end) - (first if first > start else start)
    return total if end > start else 0.0


def offsets(spoken: Sequence[Run], speech: Sequence[Span]) -> Iterator[float]:
    """The offsets at which the words start or stop together with some speech."""
    longest = max(spoken, key=lambda run: run.end - run.start)
    for start, end in speech:
        yield start - longest.start
        yield end - spoken[-1].end
        if longest is not spoken[0]:
            yield start - spoken[0].start


def fit(spoken: Sequence[Run], speech: Sequence[Span], offset: float, claimed: float, ends: bool) -> Fit:
    """Judge one offset. Speech up to `claimed` has its words; with `ends`, silence should follow these."""
    start, end = spoken[0].start + offset, spoken[-1].end + offset
    length, covered, reused = 1e-3, 0.0, 0.0
    for run in spoken:
        length += run.end - run.start
        covered += overlap(speech, run.start + offset, run.end + offset)
        reused += max(min(run.end + offset, claimed) - run.start - offset, 0.0)
    before = overlap(speech, max(start - _EDGE, claimed), start)
    after = overlap(speech, end, end + _EDGE) if ends else _EDGE / 2
    in_pauses = overlap(speech, start, end) - covered
    skipped = overlap(speech, claimed + _NEAR, start - _EDGE)
    cost = (
        length
        - covered
        + before
        + 0.75 * after
        + in_pauses / 2
        + 0.5 * reused / length
        + min(skipped, 0.6) / 4
    )
    return Fit(
        cost,
        covered > 0.5 * length - 0.05 and covered > 0 and reused < length / 2,
        min(before, after) < _NEAR,
    )


def correction(spoken: Sequence[Run], speech: Sequence[Span], offset: float, ends: bool) -> float:
    """Seconds to add to an offset so that the edges of words and speech agree best."""
    total = weights = 0.0
    for run in spoken:
        for start, end in speech:
            if abs(start - run.start - offset) < _SAME_EDGE:
                total, weights = total + start - run.start - offset, weights + 1
            if abs(end - run.end - offset) < _SAME_EDGE and (ends or run is not spoken[-1]):
                total, weights = total + _END_WEIGHT * (end - run.end - offset), weights + _END_WEIGHT
    return total / weights if weights else 0.0


def enclosing(speech: Sequence[Span], start: float, end: float) -> Span:
    """From the start of the first speech between two times to the end of the last. There must be some."""
    touched = [span for span in speech if span[1] > start and span[0] < end]
    return touched[0][0], touched[-1][1]


def loudest(energy: np.ndarray, seconds: float) -> float:
    """Seconds into a contour at which words of this length lie best: what is left over is breath or echo."""
    size = max(round((seconds - _FADE) / STEP), 1)
    if size >= len(energy):
        return 0.0
    sums = np.concatenate([[0.0], energy.cumsum(dtype=float)])
    return min(int((sums[size:] - sums[:-size]).argmax()) * STEP, max(len(energy) * STEP - seconds, 0.0))


def duration(words: Sequence[Word]) -> float:
    """Seconds that it usually takes to say the words."""
    return 0.18 + 0.051 * sum([len(word.text) + 1 for word in words])


class Stretch(NamedTuple):
    """Consecutive segments of speech that might hold words without times."""

    cost: float
    speech: list[Span]
    possible: bool
    """Its length suits the words."""


def stretches(expected: float, speech: Sequence[Span], ends: bool) -> Iterator[Stretch]:
    """Each way to give unclaimed speech to words that take about `expected` seconds."""
    skipped = 0.0
    for first in range(len(speech)):
        taken: list[Span] = []
        length, pauses = 1e-3, 0.0
        for following, (start, end) in enumerate(speech[first:], first + 1):
            pauses += max(start - taken[-1][1] - 0.45, 0.0) if taken else 0.0
            enough = not ends and length + end - start >= expected
            if enough and length + end - start > 1.5 * expected:  # the rest belongs to words yet to come
                end = start + expected - length
            taken = [*taken, (start, end)]
            length += end - start
            misfit = abs(math.log(length / expected))
            cost = misfit * misfit + pauses + min(skipped, 0.6)
            if ends and following < len(speech):  # recognisers end an utterance at a real pause
                cost += 2 * max(_ENDPOINT - (speech[following][0] - end), 0.0)
            yield Stretch(cost, taken, misfit < 1.0)
            if enough or length > 3 * expected:
                break
        skipped += speech[first][1] - speech[first][0]


def spread_over(words: Sequence[Word], speech: Sequence[Span]) -> list[Word]:
    """The words with estimated times that share out the speech. Pauses fall inside words, not between."""
    placed: list[Word] = []
    segments = iter(speech)
    start, end = next(segments)
    shift = start
    for word in spread(words, 0.0, sum([last - first for first, last in speech])):
        assert word.end is not None
        while word.end + shift > end + 0.05 and (following := next(segments, None)):
            shift, end = shift + following[0] - end, following[1]
        placed.append(Word(word.text, start, word.end + shift, estimated=True))
        start = word.end + shift
    return placed
