"""Corpora as batches of the very tokens that the live tagger would make."""

import random
from bisect import bisect
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dastream.corpus.labels import PARTIAL
from dastream.corpus.lines import Line
from dastream.tagging.encoder import signals
from dastream.tagging.schedule import dialogs, turns
from dastream.training.neural.noise import recognized
from dastream.training.neural.settings import EncoderSettings
from dastream.training.neural.vocabulary import Vocabulary

WORD, HEARD, CONTEXT, LINE, PLACE = range(5)
"""A token's columns: its word; the other side's word and the line of its act; its own line; its place."""
CLOSING, INSIDE, LAST = range(3)
"""The places. Line 0 stands for no line, so a row of zeros is padding."""

_LONGEST = 80  # tokens in a sequence
_VARIANTS = 6  # versions of a dialog that are made with noise, and then used in rotation


class Run(NamedTuple):
    """Tokens, as a sequence or a batch of them."""

    columns: np.ndarray
    signals: np.ndarray


class Task:
    """The corpora that share one label set."""

    def __init__(self, labels: Sequence[str], vocabulary: Vocabulary, settings: EncoderSettings, wait: float):
        self.labels = labels
        self._vocabulary, self._settings, self._wait = vocabulary, settings, wait
        self._lines = [Line("")]
        self._dialogs: list[tuple[list[int], float]] = []
        self._made: dict[tuple[int, int], list[Run]] = {}
        self.allowed = np.ones((1, len(labels)), bool)
        """Lines × labels: what each line may be."""
        self.predicted = np.zeros(1, np.int64)
        """What the network last took each line for, from 1: the context that others' words get."""

    def add(self, lines: Sequence[Line], share: float) -> None:
        """Take in a corpus."""
        first = len(self._lines)
        self._lines += lines
        self._dialogs += [([first + index for index in dialog], share) for dialog in dialogs(lines).values()]
        rows = {
            label: [label is None or name in label.split(PARTIAL) for name in self.labels]
            for label in {line.label for line in lines}
        }
        allowed = np.array([rows[line.label] for line in lines])
        self.allowed = np.concatenate((self.allowed, allowed))
        self.predicted = np.concatenate((self.predicted, allowed.argmax(axis=1) + 1))

    def batches(self, epoch: int, rng: random.Random) -> list[list[Run]]:
        """One epoch's sequences, in groups of like length. Half have their boundaries given."""
        sequences: list[Run] = []
        for number, (dialog, share) in enumerate(self._dialogs):
            for repeat in range(int(share + rng.random())):
                variant = (epoch + repeat + number) % (_VARIANTS if self._settings.recognizer_noise else 2)
                if (number, variant) not in self._made:
                    self._made[number, variant] = self._streams(dialog, variant % 2 == 1, rng)
                for stream in self._made[number, variant]:
                    sequences += _cut(stream, rng)
        rng.shuffle(sequences)
        sequences.sort(key=lambda run: len(run.columns))
        groups: list[list[Run]] = [[]]
        for run in sequences:
            if (len(groups[-1]) + 1) * len(run.columns) > max(self._settings.batch, _LONGEST):
                groups.append([])
            groups[-1].append(run)
        return [group for group in groups if group]

    def _streams(self, dialog: list[int], given: bool, rng: random.Random) -> list[Run]:
        """A run for each turn or, with memory, for each speaker."""
        lines, wait, index = [self._lines[number] for number in dialog], self._wait, self._vocabulary.index
        if self._settings.recognizer_noise:
            common = [form for form in self._vocabulary.forms[3:600] if form in index]
            lines, wait = recognized(lines, common, rng), wait * rng.choice((1, 1, 1, 2))
        rows: dict[object, tuple[list, list]] = {}
        begun: set[int] = set()
        # In place of the other side's label a token gets the line's number, to look up the latest prediction.
        for count, turn in enumerate(turns(lines, [str(number) for number in dialog], wait, given)):
            columns, numbers = rows.setdefault(turn.speaker if self._settings.memory else count, ([], []))
            for at, token in enumerate(turn.tokens):
                line, place = 0, CLOSING
                if at < len(turn.lines):
                    own = turn.lines[at]
                    line = 0 if own in begun else dialog[own]  # the rest of an act that a silence cut
                    place = INSIDE if turn.lines[at + 1 : at + 2] == [own] else LAST
                columns.append((index[token.word], index[token.heard], int(token.context or 0), line, place))
                numbers.append(signals(token))
            begun.add(turn.lines[-1])
        return [Run(np.array(c, np.int32), np.array(n, np.float16)) for c, n in rows.values()]


def _cut(stream: Run, rng: random.Random) -> Iterator[Run]:
    """Sequences that begin where an act does. One that ends inside a turn has the full length."""
    size, places = len(stream.columns), stream.columns[:, PLACE]
    if size <= _LONGEST:
        yield stream
        return
    starts = np.flatnonzero((places[:-1] != INSIDE) & (places[1:] != CLOSING)) + 1
    start, advance = 0, rng.randrange(_LONGEST // 2, _LONGEST)  # other cuts in each epoch
    while True:
        yield Run(stream.columns[start : start + _LONGEST], stream.signals[start : start + _LONGEST])
        later = starts[bisect(starts, start) :]
        if start + _LONGEST >= size or not len(later):
            return
        start, advance = later[max(bisect(later, start + advance) - 1, 0)], _LONGEST


def stack(group: Sequence[Run]) -> Run:
    """Time × sequences × values, padded with zeros."""
    length = max(len(run.columns) for run in group)
    batch = Run(*(np.zeros((length, len(group), part.shape[1]), part.dtype) for part in group[0]))
    for index, run in enumerate(group):
        batch.columns[: len(run.columns), index] = run.columns
        batch.signals[: len(run.columns), index] = run.signals
    return batch
