"""Scores a dialog's given acts all at once, with the very result of a `Stream` that hears them word by word.

It suits a model that looks at a speaker's own words alone: there, no act waits for another's label.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import chain, repeat

import numpy as np

from dastream.tagging.cues import BIAS, BOUNDARY, REACH, SLOTS, START, ngrams
from dastream.tagging.labelling import calibrated
from dastream.tagging.model import Model
from dastream.tagging.scene import END
from dastream.tagging.stream import COMMIT_AFTER
from dastream.words import Word, normalise

_GAP = [END, *[START.word] * REACH]  # between turns, so that no cue reaches across


def suits(model: Model) -> bool:
    """Whether the model has n-grams, and nothing else but the boundary."""
    groups = set(model.groups) - {"boundary", "bias"}
    return model.encoder is None and bool(model.weights.cues) and groups == {"words"}


def act_scores(model: Model, turns: Sequence[Sequence[Sequence[Word]]]) -> np.ndarray:
    """Acts × labels: the calibrated probabilities of each act of each turn, an act being its words."""
    tokens = [START.word] * REACH
    rows: list[int] = []
    for turn in turns:
        start = len(tokens)
        tokens += [normalise(word.text) for words in turn for word in words]
        for number, size in enumerate(map(len, turn)):
            rows += (start, start + size - 1, len(tokens) - 1, number)
            start += size
        tokens += _GAP
    tokens += [START.word] * COMMIT_AFTER
    first, last, last_word, number = np.array(rows).reshape(-1, 4).T
    # Given its place in its act, a word has one tag for each label: in half 0 (inside) or 1 (last).
    half, labels = np.zeros(len(tokens), np.intp), len(model.labels)
    half[last] = 1
    blocks = _blocks(model, tokens, half, first[number == 0], last_word[number == 0])
    emissions = np.zeros((len(tokens), 2 * labels)) + model.weights.bias
    for slot in range(SLOTS):
        emissions[REACH:-REACH] += blocks[slot : len(tokens) - 2 * REACH + slot, slot]

    steps = model.weights.transitions.astype(float).reshape(2, labels, 2, labels).swapaxes(1, 2)
    steps[0] = np.where(np.eye(labels, dtype=bool), steps[0], -np.inf)
    sums, size = emissions[:, :labels].cumsum(axis=0), (last - first)[:, None]
    own = sums[last - 1] - sums[first - 1] + emissions[last, labels:]
    own += np.maximum(size - 1, 0) * steps[0, 0].diagonal() + (size > 0) * steps[0, 1].diagonal()
    entering = steps[1, half[first]] * (number > 0)[:, None, None] + own[:, None]  # act, from, to

    committed = last + COMMIT_AFTER <= last_word  # before the turn's end was seen
    best, mass = np.zeros((2, len(last), labels))
    acts = np.arange(len(last))
    for ahead in range(COMMIT_AFTER, 0, -1):
        at = last + ahead
        scores = emissions[at]
        for unseen in range(COMMIT_AFTER - ahead + 1, REACH + 1):
            scores -= blocks[at + unseen, REACH + unseen] * committed[:, None]
        step = steps[half[at - 1], half[at]] + scores.reshape(-1, 2, labels)[acts, half[at]][:, None]
        heard = (at <= last_word)[:, None]
        best = np.where(heard, _largest(step + best[:, None]), 0)
        mass = np.where(heard, _log_sum(step + mass[:, None]), 0)

    before, choices = [0], (entering + best[:, None]).argmax(axis=2).ravel().tolist()
    for row in range(0, len(choices), labels):
        before.append(choices[row + before[-1]])
    forward = entering[acts, before[:-1]]
    together = np.flatnonzero((number > 0) & ~np.roll(committed, 1))  # the turn's end decided both
    for _ in range(COMMIT_AFTER - 1):
        forward[together] = _log_sum(forward[together - 1, None] + entering[together].swapaxes(1, 2))
    totals = forward + mass
    return calibrated(np.exp(totals - totals.max(axis=1, keepdims=True)), model.temperature)


def _blocks(
    model: Model, tokens: list[str], half: np.ndarray, firsts: np.ndarray, lasts: np.ndarray
) -> np.ndarray:
    """Tokens × slots × tags: the summed weights of each token's cues. Turns run from firsts to lasts."""
    from scipy.sparse import csr_array

    row_of, table = model.weights.cues.get, model.weights.sparse
    grams = chain.from_iterable(map(ngrams, tokens, tokens[1:], tokens[2:]))
    rows = np.full((len(tokens), 5), row_of(BIAS, -1), np.int32)
    rows[2:, :3] = np.fromiter(map(row_of, grams, repeat(-1)), np.int32).reshape(-1, 3)
    rows[:, 3] = np.array([row_of(cue, -1) if "boundary" in model.groups else -1 for cue in BOUNDARY])[half]
    rows[lasts + 1, 3] = rows[firsts - 1] = rows[firsts - 2] = rows[lasts[-1] + 2 :] = -1
    counts = (
        (rows >= 0).astype(np.float32).ravel(),
        rows.clip(min=0).ravel(),
        np.arange(0, rows.size + 1, 5),
    )
    summed = csr_array(counts, (len(tokens), len(table))) @ table.reshape(len(table), -1)
    return summed.reshape(len(tokens), SLOTS, -1)


def _largest(values: np.ndarray) -> np.ndarray:
    """Along the last axis, which is too short for NumPy's own reduction to be quick."""
    return reduce(np.maximum, np.moveaxis(values, -1, 0))


def _log_sum(values: np.ndarray) -> np.ndarray:
    top = _largest(values)
    return np.log(np.exp(values - top[..., None]) @ np.ones(values.shape[-1])) + top
