"""Plays a corpus's recordings through the live audio path, as they are and made worse."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dastream.audio.files import HEARD_AFTER, Playback, read_audio
from dastream.audio.pitch import Contour
from dastream.audio.resample import FULL_SCALE, to_int16
from dastream.corpus.lines import Line
from dastream.prosody.excerpt import excerpt
from dastream.prosody.features import Baseline, describe
from dastream.training.prosody_melodies import reintoned
from dastream.training.prosody_noise import COLOURS, noise, noise_level, reverberant, telephone
from dastream.words import Word, spread

CONDITIONS = ("as recorded", "telephone", "noisy room")
OWN, RISING, LEVEL = range(3)
_REINTONED = 0.15  # the share of takes that are also given each new ending
_NEW_VISITOR = 0.15  # the share of altered takes that are heard with no baseline
_UNTIMED = 0.5  # and with estimated word times

Progress = Callable[[int, int], object]
"""Is told how many steps are done, and of how many."""


class Takes(NamedTuple):
    """One row for each act in each condition in which its pitch could be heard, and for its variants."""

    line: np.ndarray
    condition: np.ndarray
    ending: np.ndarray
    """`OWN`, or the one that it was given."""
    features: np.ndarray

    def where(self, wanted: np.ndarray) -> "Takes":
        """The rows for which `wanted` is true."""
        return Takes(*(column[wanted] for column in self))


def hear(lines: Sequence[Line], seed: int, progress: Progress | None = None) -> Takes:
    """The takes of all lines that have a label, a recording and times."""
    rng = np.random.default_rng(seed)
    files: dict[str, dict[int, tuple[float, float]]] = defaultdict(dict)
    for index, line in enumerate(lines):
        words = line.spoken_words() if line.audio and line.label else []
        if line.audio and words and words[0].start is not None and words[-1].end is not None:
            files[line.audio][index] = words[0].start, words[-1].end
    baselines: dict[tuple[int, str, str], Baseline] = defaultdict(Baseline)
    rows, features = [], []
    for done, (path, spans) in enumerate(files.items(), 1):
        for condition, samples in enumerate(_versions(read_audio(path), list(spans.values()), rng)):
            playback = Playback(samples)
            for index, (start, end) in sorted(spans.items(), key=lambda item: item[1][1]):
                line, words = lines[index], lines[index].spoken_words()
                baseline = baselines[condition, line.speaker, path if len(spans) > 1 else line.dialog]
                if condition and rng.random() < _NEW_VISITOR:
                    baseline = Baseline()
                if condition and rng.random() < _UNTIMED:
                    words = spread(words, start, end)
                contour = excerpt(playback.until(end + HEARD_AFTER), words, final=True)
                if not isinstance(contour, str):
                    for ending, found in _described(contour, words, baseline, rng):
                        rows.append((index, condition, ending))
                        features.append(found)
        if progress:
            progress(done, len(files))
    table = np.array(rows, np.intp).reshape(-1, 3)
    return Takes(table[:, 0], table[:, 1], table[:, 2], np.array(features, np.float32))


def _described(
    contour: Contour, words: Sequence[Word], baseline: Baseline, rng: np.random.Generator
) -> Iterator[tuple[int, np.ndarray]]:
    """A take's features with its own ending, and now and then with others."""
    versions = {OWN: (contour, words)}
    if rng.random() < _REINTONED:
        versions = {new: reintoned(contour, words, new == RISING, rng) for new in (RISING, LEVEL)} | versions
    for ending, version in versions.items():
        if (features := describe(*version, baseline, learn=ending == OWN)) is not None:
            yield ending, features


def _versions(
    samples: np.ndarray, speech: list[tuple[float, float]], rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The recording in each of `CONDITIONS`."""

    def with_noise(clean: np.ndarray, snr: float) -> np.ndarray:
        colour = str(rng.choice(list(COLOURS)))
        return to_int16(clean + noise(len(clean), colour, rng) * noise_level(clean, speech, snr))

    yield samples
    if len(samples):
        floats = samples / np.float32(FULL_SCALE)
        yield with_noise(telephone(floats), rng.uniform(15, 35))
        yield with_noise(reverberant(floats, rng.uniform(0.1, 0.6), rng), rng.uniform(7, 15))
