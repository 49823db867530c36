"""Scores a dialog's given acts all at once, with the very result of a `Stream` that hears them word by word.

It suits a model that looks at a speaker's own words alone, since then no act waits for another's label.
"""

from collections.abc import Sequence
from itertools import repeat

import numpy as np

from dastream.tagging.cues import REACH, SLOTS, START, cues_of
from dastream.tagging.labelling import calibrated
from dastream.tagging.model import Model
from dastream.tagging.scene import END, Token
from dastream.tagging.stream import COMMIT_AFTER
from dastream.words import Word, normalise

_GAP = [Token(END), *[START] * REACH]  # between turns, so that no cue reaches across


def suits(model: Model) -> bool:
    """Whether the model looks at a speaker's own words alone."""
    return (
        model.encoder is None and bool(model.weights.cues) and not {"timing", "context"} & set(model.groups)
    )


def act_scores(model: Model, turns: Sequence[Sequence[Sequence[Word]]]) -> np.ndarray:
    """Acts × labels: the calibrated probabilities of each act of each turn, an act being its words."""
    tokens, rows = [START] * REACH, []
    for turn in turns:
        last_word = len(tokens) + sum(map(len, turn)) - 1
        for number, words in enumerate(turn):
            rows.append((len(tokens), len(tokens) + len(words) - 1, last_word, number))
            tokens += [Token(normalise(word.text), (), "", "", False, False) for word in words[:-1]]
            tokens.append(Token(normalise(words[-1].text), boundary=True))
        tokens += _GAP
    tokens += [START] * COMMIT_AFTER
    first, last, last_word, number = np.array(rows).T
    blocks, labels = _blocks(model, tokens), len(model.labels)
    emissions = np.zeros((len(tokens), 2 * labels)) + model.weights.bias
    for slot in range(SLOTS):
        emissions[REACH:-REACH] += blocks[slot : len(tokens) - 2 * REACH + slot, slot]

    # Given its place in its act, a word has one tag for each label: halves 0 (inside) and 1 (last).
    half = np.zeros(len(tokens), np.intp)
    half[last] = 1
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
        best = np.where(heard, (step + best[:, None]).max(axis=2), 0)
        mass = np.where(heard, _log_sum(step + mass[:, None], axis=2), 0)

    before = [0]
    for choices in (entering + best[:, None]).argmax(axis=2).tolist():
        before.append(choices[before[-1]])
    forward = entering[acts, before[:-1]]
    together = np.flatnonzero((number > 0) & ~np.roll(committed, 1))  # the turn's end decided both
    for _ in range(COMMIT_AFTER - 1):
        forward[together] = _log_sum(forward[together - 1, :, None] + entering[together], axis=1)
    totals = forward + mass
    return calibrated(np.exp(totals - totals.max(axis=1, keepdims=True)), model.temperature)


def _blocks(model: Model, tokens: list[Token]) -> np.ndarray:
    """Tokens × slots × tags: the summed weights of each token's cues."""
    from scipy.sparse import csr_array

    weights, groups = model.weights, frozenset(model.groups)
    cues: list[str] = []
    ends = [0]
    for second_last, last, token in zip([START, START, *tokens], [START, *tokens], tokens, strict=False):
        if token is not START:
            cues += cues_of(second_last, last, token, groups)
        ends.append(len(cues))
    rows = np.fromiter(map(weights.cues.get, cues, repeat(-1)), np.int32, len(cues))
    counts = ((rows >= 0).astype(np.float32), rows.clip(min=0), np.array(ends, np.int32))
    table = weights.sparse.reshape(len(weights.sparse), -1)
    return (csr_array(counts, (len(tokens), len(table))) @ table).reshape(len(tokens), SLOTS, -1)


def _log_sum(values: np.ndarray, axis: int) -> np.ndarray:
    top = values.max(axis=axis, keepdims=True)
    return np.log(np.exp(values - top).sum(axis=axis)) + top.squeeze(axis)
