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
from dastream.training.neural.noise import coarsened, recognized
from dastream.training.neural.reading import Reading
from dastream.training.neural.settings import EncoderSettings
from dastream.training.neural.vocabulary import Vocabulary

WORD, HEARD, CONTEXT, LINE, PLACE, READ = range(6)
"""A token's columns: its word; the other side's word and the line of its act; its own line; its place; and
its row in the `Reading`."""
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
        self._dialogs: list[tuple[list[int], float, Reading | None]] = []
        self._made: dict[tuple[int, int], list[Run]] = {}
        self.allowed = np.ones((1, len(labels)), bool)
        """Lines × labels: what each line may be."""
        self.predicted = np.zeros(1, np.int64)
        """What the network last took each line for, from 1: the context that others' words get."""

    def add(self, lines: Sequence[Line], share: float, reading: Reading | None) -> None:
        """Take in a corpus, and the reading that covers it."""
        first = len(self._lines)
        self._lines += lines
        for dialog in dialogs(lines).values():
            self._dialogs.append(([first + index for index in dialog], share, reading))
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
        for number, (dialog, share, reading) in enumerate(self._dialogs):
            for repeat in range(int(share + rng.random())):
                variant = (epoch + repeat + number) % (_VARIANTS if self._settings.recognizer_noise else 2)
                if (number, variant) not in self._made or (reading and self._settings.swapped):
                    self._made[number, variant] = self._streams(dialog, reading, variant % 2 == 1, rng)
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

    def _version(
        self, dialog: list[int], reading: Reading | None, given: bool, rng: random.Random
    ) -> tuple[list[int], list[Line], list[int]]:
        """One way in which a dialog might be heard: its lines' numbers, the lines, and their rows."""
        lines = [self._lines[number] for number in dialog]
        if given:
            joined = coarsened(lines, self._settings.asides, rng)
            dialog, lines = [dialog[index] for index in joined], list(joined.values())
        heard = [reading.reworded(line, self._settings.swapped, rng) if reading else line for line in lines]
        if self._settings.recognizer_noise:
            heard = recognized(heard, self._vocabulary.forms[3:600], rng)
        rows = [
            reading.row(line) if reading and len(line.spoken_words()) == len(other.spoken_words()) else 0
            for line, other in zip(lines, heard, strict=True)
        ]
        return dialog, heard, rows

    def _streams(
        self, dialog: list[int], reading: Reading | None, given: bool, rng: random.Random
    ) -> list[Run]:
        """A run for each turn or, with memory, for each speaker."""
        dialog, lines, read = self._version(dialog, reading, given, rng)
        wait = self._wait * (rng.choice((1, 1, 1, 2)) if self._settings.recognizer_noise else 1)
        index = self._vocabulary.index
        rows: dict[object, tuple[list, list]] = {}
        begun: set[int] = set()
        # In place of the other side's label a token gets the line's number, to look up the latest prediction.
        for count, turn in enumerate(turns(lines, [str(number) for number in dialog], wait, given)):
            columns, numbers = rows.setdefault(turn.speaker if self._settings.memory else count, ([], []))
            for at, token in enumerate(turn.tokens):
                line, place, row = 0, CLOSING, 0
                if at < len(turn.lines):
                    own = turn.lines[at]
                    line = 0 if own in begun else dialog[own]  # the rest of an act that a silence cut
                    place = INSIDE if turn.lines[at + 1 : at + 2] == [own] else LAST
                    row = read[own]
                    read[own] += row > 0
                context = int(token.context or 0)
                columns.append((index[token.word], index[token.heard], context, line, place, row))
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
