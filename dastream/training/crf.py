"""Trains a feature-only model with CRFsuite."""

import random
import struct
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pycrfsuite
from msgspec.structs import replace

from dastream.corpus.lines import Line, is_list
from dastream.errors import DastreamError
from dastream.tagging.cues import SLOTS, features
from dastream.tagging.model import Model
from dastream.tagging.schedule import dialogs, turns
from dastream.tagging.weights import Weights
from dastream.terminal import progress, progress_bar
from dastream.training.recipe import Corpus, Recipe

Item = tuple[list[tuple[str, int]], int]
"""A word's cues with their slots, and its tag."""

UNSEEN_BIAS = -8.0
"""CRFsuite knows nothing of a tag that no word had. It is made unlikely, but a profile can still raise it."""
_FEATURE = np.dtype([("is_transition", "<u4"), ("source", "<u4"), ("tag", "<u4"), ("weight", "<f8")])
_NAME = np.dtype([("id", "<u4"), ("size", "<u4"), ("name", "S10")])
_NAMES_HEADER = 24 + 256 * 8


def train_words(recipe: Recipe, corpora: Sequence[Corpus]) -> Model:
    """An uncalibrated model without prosody."""
    given = recipe.crf.boundaries == "given"
    groups = tuple(dict.fromkeys([*recipe.features, *["boundary"] * given]))
    sequences = _sequences(recipe, corpora, groups, given)
    weights = fit(sequences, 2 * len(recipe.labels), recipe.crf.variance, recipe.crf.iterations)
    return Model(recipe.name, recipe.labels, weights, groups, recipe.wait, recipe.questions or ())


def fit(
    sequences: Iterator[list[Item]], tags: int, variance: float, iterations: int, **options: Any
) -> Weights:
    """The weights that L-BFGS finds under a zero-mean prior. `options` are CRFsuite's `feature.*` ones."""
    trainer = _Trainer()
    trainer.set_params(
        {"c2": 1 / (2 * variance), "max_iterations": iterations, "feature.possible_transitions": True}
        | {f"feature.{name}": value for name, value in options.items()}
    )
    cues: dict[str, int] = {}
    seen = np.zeros(tags, bool)
    for sequence in sequences:
        # Names of one width let `_read` take them as an array; CRFsuite's own dump is slow and rounds.
        names = [
            [f"{cues.setdefault(c, len(cues)) * SLOTS + slot:09}" for c, slot in row] for row, _ in sequence
        ]
        trainer.append(names, [f"{tag:09}" for _, tag in sequence])
        seen[[tag for _, tag in sequence]] = True
    if not cues:
        raise DastreamError("the corpora have no labelled words to train on")
    with tempfile.TemporaryDirectory() as folder, progress_bar("Training the CRF") as trainer.show:
        trainer.train(str(path := Path(folder) / "model"))
        weights = _read(path.read_bytes(), cues, tags)
    weights.bias[~seen] = UNSEEN_BIAS
    return weights


class _Trainer(pycrfsuite.Trainer):
    """Passes on CRFsuite's progress."""

    show: Callable[[float, float], None]

    def message(self, message: str) -> None:
        if message.startswith("***** Iteration #"):
            self.show(int(message.partition("#")[2].split()[0]), self.get("max_iterations"))


def _read(file: bytes, cues: dict[str, int], tags: int) -> Weights:
    """The weights in a CRFsuite model file."""
    tag_count, attribute_count, features_at, tags_at, attributes_at = struct.unpack_from("<5I", file, 20)
    (feature_count,) = struct.unpack_from("<I", file, features_at + 8)
    found = np.frombuffer(file, _FEATURE, feature_count, features_at + 12)

    def names(count: int, offset: int) -> np.ndarray:
        records = np.frombuffer(file, _NAME, count, offset + _NAMES_HEADER)
        return records["name"].astype(int)[records["id"].argsort()]

    tag_of, attribute_of = names(tag_count, tags_at), names(attribute_count, attributes_at)
    states, transitions = found[found["is_transition"] == 0], found[found["is_transition"] == 1]
    weights = Weights.zeros(tags, cues=cues)
    weights.sparse.reshape(-1, tags)[attribute_of[states["source"]], tag_of[states["tag"]]] = states["weight"]
    weights.transitions[tag_of[transitions["source"]], tag_of[transitions["tag"]]] = transitions["weight"]
    return weights


def _sequences(
    recipe: Recipe, corpora: Sequence[Corpus], groups: Sequence[str], given: bool
) -> Iterator[list[Item]]:
    """Each run of labelled words in a turn."""
    chance = random.Random(recipe.seed)
    numbers = {label: number for number, label in enumerate(recipe.labels)}
    chosen = list(_dialogs(corpora, chance))
    for lines in progress(chosen, "Making features", len(chosen)):
        for turn in turns(lines, [line.label or "" for line in lines], recipe.wait, given):
            dropped = [group for group in ("timing", "context") if chance.random() < recipe.crf.dropout]
            rows = features(turn.tokens, set(groups).difference(dropped))
            words = zip(rows, turn.lines, [*turn.lines[1:], None], strict=True)
            for labelled, run in groupby(words, key=lambda word: lines[word[1]].label is not None):
                if labelled:
                    yield [
                        (row, numbers[lines[line].label or ""] + len(numbers) * (line != following))
                        for row, line, following in run
                    ]


def _dialogs(corpora: Sequence[Corpus], chance: random.Random) -> Iterator[list[Line]]:
    """The dialogs to learn from, each as often as its corpus's share says.

    A list's lines are each learned alone, and half of them again in made-up turns that teach where acts end.
    """
    for corpus in corpora:
        whole, listed = [], []
        for indices in dialogs(corpus.lines).values():
            lines = [corpus.lines[index] for index in indices]
            if is_list(lines):
                listed += [replace(line, dialog="", speaker="") for line in lines if line.label]
            else:
                whole.append(lines)
        whole += ([line] for line in listed)
        shuffled = chance.sample(listed, len(listed) // 2)
        while shuffled:
            whole.append([shuffled.pop() for _ in range(min(chance.randint(2, 3), len(shuffled)))])
        for lines in whole:
            yield from [lines] * int(corpus.source.share + chance.random())
