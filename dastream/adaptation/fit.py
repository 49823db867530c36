"""Fits a difference from a model's weights to passages."""

import dataclasses
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from dastream.adaptation.likelihood import Likelihood
from dastream.adaptation.passages import Passage, as_heard, on_its_own
from dastream.tagging.cues import GROUPS, SLOTS, START, cues_of, features
from dastream.tagging.model import Model
from dastream.tagging.profile import Example, Profile
from dastream.tagging.scene import END
from dastream.tagging.scorer import Scorer
from dastream.tagging.weights import Weights

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SIGMAS = {
    "words": 0.1,
    "affixes": 0.05,
    "boundary": 0.1,
    "timing": 0.05,
    "context": 0.1,
    "bias": 0.1,
    "encoder": 0.02,
    "transitions": 0.1,
}
"""How far each group's weights are expected to lie from the base model's."""

# One correction must overturn a confident model, so its prior is wide, but only for cues that few other
# sentences share. These are the σ of n-grams by their number of words, a turn's edge counting half.
_CORRECTION_SIGMAS = {1: 0.3, 1.5: 0.8, 2: 2.0, 2.5: 6.0, 3: 8.0}
_WHOLE_TURN_SIGMA = 16.0
_NEGLIGIBLE = 1e-4


def adapt(model: Model, passages: Sequence[Passage], sigmas: Mapping[str, float] | None = None) -> Weights:
    """The MAP difference for a speaker's passages. `sigmas` replaces some of `SIGMAS`."""
    sigmas = SIGMAS | dict(sigmas or {})
    by_kind = {kind: sigmas[group] for group, kinds in GROUPS.items() for kind in kinds}
    return _fit(model, None, passages, lambda cue: by_kind[cue[0]], sigmas["encoder"], sigmas["transitions"])


def correct(model: Model, adapted: Weights, examples: Sequence[Example]) -> Weights:
    """The further difference that gives the examples their labels. Of two that conflict, the later counts."""
    heard, alone, replies = {}, {}, set()
    for example in examples:
        words = tuple(token.word for token in on_its_own(example).tokens)
        first = example.tokens[example.first]
        heard[words, first.fresh and first.context] = as_heard(example)
        alone[words] = on_its_own(example)
        if len(example.words) == 1:  # only its context tells a "yeah" that agrees from one that listens
            replies.add(cues_of(START, START, first, ["context"])[-1])

    def sigma(cue: str) -> float:
        kind, *words = cue.split(" ")
        if kind not in GROUPS["words"]:
            return _WHOLE_TURN_SIGMA / 2 if cue in replies and words else 0.0
        if words[0] == START.word and words[-1] == END:
            return _WHOLE_TURN_SIGMA
        edges = [word for word in words if word in (START.word, END)]
        return _CORRECTION_SIGMAS.get(len(words) - len(edges) + bool(edges) / 2, 0.0)

    return _fit(model, Profile(model.checksum, adapted), [*heard.values(), *alone.values()], sigma, 0.0, 0.0)


def combined(first: Weights, second: Weights) -> Weights:
    """The sum of two differences."""
    cues = {cue: index for index, cue in enumerate(first.cues | second.cues)}
    total = Weights.zeros(len(first.bias), len(first.dense), cues)
    for part in (first, second):
        total.sparse[[cues[cue] for cue in part.cues]] += part.sparse
        total.dense[:] += part.dense
        total.transitions[:] += part.transitions
    return total


def _fit(
    model: Model,
    base: Profile | None,
    passages: Sequence[Passage],
    cue_sigma: Callable[[str], float],
    dense_sigma: float,
    transition_sigma: float,
) -> Weights:
    tags, width = 2 * len(model.labels), len(model.weights.dense)
    if not any(label in model.labels for passage in passages for label in passage.labels):
        return Weights.zeros(tags, width)
    from dastream.adaptation.posterior import Posterior  # SciPy waits until there is something to learn

    likelihood, rows, hidden = _observed(model, base, passages)
    matrix, columns = feature_matrix(rows)
    sigmas = np.array([cue_sigma(cue) for cue, _ in columns])
    posterior = Posterior(likelihood, matrix, sigmas, transition_sigma, hidden, dense_sigma)
    sparse, dense, transitions = posterior.difference(posterior.maximum())

    moved = np.flatnonzero(np.abs(sparse).max(axis=1) > _NEGLIGIBLE)
    cues: dict[str, int] = {}
    places = [cues.setdefault(columns[n][0], len(cues)) * SLOTS + columns[n][1] for n in moved.tolist()]
    weights = Weights.zeros(tags, width, cues)
    weights.sparse.reshape(-1, tags)[places] = sparse[moved]
    weights.dense[:], weights.transitions[:] = dense, transitions
    return weights


def feature_matrix(rows: Iterable[Sequence[tuple[str, int]]]) -> tuple["csr_array", list[tuple[str, int]]]:
    """Rows × features, and the cue and slot of each feature."""
    from scipy.sparse import csr_array

    columns: dict[tuple[str, int], int] = {}
    indices, starts = array("i"), array("i", [0])
    for row in rows:
        indices.extend([columns.setdefault(feature, len(columns)) for feature in row])
        starts.append(len(indices))
    return csr_array((np.ones(len(indices), np.float32), indices, starts)), list(columns)


def _observed(
    model: Model, base: Profile | None, passages: Sequence[Passage]
) -> tuple[Likelihood, list[list[tuple[str, int]]], np.ndarray]:
    """The likelihood of the labelled passages, with each word's sparse features and encoder output."""
    encoder, given = model.encoder, "boundary" in model.groups
    scorer = Scorer(dataclasses.replace(model, encoder=None), base)
    state = encoder.initial if encoder else []
    rows, scores, hidden = [], [], []
    labels: list[str | None] = []
    ends: list[bool | None] = []
    forced: list[bool | None] = []
    for passage in passages:
        count = len(passage.labels)
        boundaries = passage.ends if given else [None] * count
        tokens = [replace(token, boundary=end) for token, end in zip_longest(passage.tokens, boundaries)]
        output = np.zeros((count, 0), np.float32)
        if encoder:
            states, vectors = encoder.run(
                tokens, state if passage.continues and encoder.meta.memory else encoder.initial
            )
            state, output = states[-1], encoder.combine(vectors)[:count]
        if any(label in model.labels for label in passage.labels):
            scorer.start_turn()
            scorer.replace(0, tokens)
            scores.append(scorer.emissions(0)[:count])
            hidden.append(output)
            rows += features(tokens, model.groups)
            labels += passage.labels
            ends += passage.ends
            forced += [*boundaries[:-1], tokens[-1].word == END or boundaries[-1]]
    outputs = np.concatenate(hidden)
    emissions = np.concatenate(scores) + outputs @ (
        model.weights.dense + (base.difference.dense if base else 0)
    )
    emissions[~_possible(model, [None] * len(forced), forced)] = -np.inf
    right = _possible(model, labels, ends)
    return Likelihood(emissions, scorer.transitions, right, list(map(len, scores))), rows, outputs


def _possible(model: Model, labels: Sequence[str | None], ends: Sequence[bool | None]) -> np.ndarray:
    """Words × tags: those that agree with what is known of each word."""
    known = np.array([[model.labels.index(label) if label in model.labels else -1] for label in labels])
    by_label = (known == np.arange(len(model.labels))) | (known < 0)
    inside, last = np.array([[end is not True, end is not False] for end in ends]).T[..., None]
    return np.hstack((by_label & inside, by_label & last))
