"""Fits a difference from a model's weights to a speaker's passages, or to corrected acts."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from dastream.adaptation.passages import Passage, as_heard, on_its_own
from dastream.tagging.cues import GROUPS, SLOTS, START, cues_of
from dastream.tagging.model import Model
from dastream.tagging.profile import Example, Profile
from dastream.tagging.scene import END
from dastream.tagging.weights import Weights

if TYPE_CHECKING:
    from dastream.adaptation.observations import Observations

SIGMAS = {
    "words": 0.06,
    "trigrams": 0.09,
    "affixes": 0.03,
    "context": 0.05,
    "timing": 0.02,
    "boundary": 0.02,
    "bias": 0.01,
    "encoder": 0.002,
    "transitions": 0.003,  # an act takes one at each word, so a small change moves long acts far
}
"""How far each group's weights are expected to lie from the base model's. `words` are 1- and 2-grams."""

# One correction must overturn a confident model, so its prior is wide, but only for cues that few other
# sentences share. These are the σ of n-grams by their number of words, a turn's edge counting half.
_CORRECTION_SIGMAS = {1: 0.3, 1.5: 0.8, 2: 2.0, 2.5: 6.0, 3: 8.0}
_WHOLE_TURN_SIGMA = 16.0

_WIDER = (4, 13, 40)
_TRIAL_WORDS = 1200
_CLEAR_NATS, _CLEAR_SHARE = 2.0, 0.1  # a gain counts if it is larger than both
_NEGLIGIBLE = 1e-4


def adapt(model: Model, passages: Sequence[Passage], sigmas: Mapping[str, float] | None = None) -> Weights:
    """The MAP difference for a speaker's passages. `sigmas` replaces some of `SIGMAS`.

    The default σ of the words suits one more speaker of the model's own kind of talk. It grows where
    the passages show that words are used in quite another way.
    """
    if (seen := _observed(model, None, passages)) is None:
        return nothing(model)
    seen = seen.without_boundary_bias()
    chosen = SIGMAS | dict(sigmas or {})
    by_kind = {kind: chosen[group] for group, kinds in GROUPS.items() for kind in kinds}
    by_kind["3"] = chosen["trigrams"]
    sparse, others = (
        np.array([by_kind[cue[0]] for cue, _ in seen.columns]),
        (chosen["encoder"], chosen["transitions"]),
    )
    if {"words", "trigrams"}.isdisjoint(sigmas or {}):
        sparse = _widened(seen, sparse, *others)
    return _as_weights(model, seen, sparse, *others)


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

    seen = _observed(model, Profile(model.checksum, adapted), [*heard.values(), *alone.values()])
    return (
        _as_weights(model, seen, np.array([sigma(cue) for cue, _ in seen.columns]), 0, 0)
        if seen
        else nothing(model)
    )


def combined(first: Weights, second: Weights) -> Weights:
    """The sum of two differences."""
    cues = {cue: index for index, cue in enumerate(first.cues | second.cues)}
    total = Weights.zeros(len(first.bias), len(first.dense), cues)
    for part in (first, second):
        total.sparse[[cues[cue] for cue in part.cues]] += part.sparse
        total.dense[:] += part.dense
        total.transitions[:] += part.transitions
    return total


def nothing(model: Model) -> Weights:
    """The difference that changes nothing."""
    return Weights.zeros(2 * len(model.labels), len(model.weights.dense))


def _observed(model: Model, base: Profile | None, passages: Sequence[Passage]) -> "Observations | None":
    if not any(label in model.labels for passage in passages for label in passage.labels):
        return None
    from dastream.adaptation.observations import observe  # SciPy waits until there is something to learn

    return observe(model, base, passages)


def _widened(seen: "Observations", sigmas: np.ndarray, *others: float) -> np.ndarray:
    """The sigmas, with the words' made wider while that predicts held-out passages clearly better."""
    order = np.random.default_rng(0).permutation(seen.passages[-1] + 1)
    sample = order[np.bincount(seen.passages)[order].cumsum() <= _TRIAL_WORDS]
    if len(sample) < 2:
        return sigmas
    first, second = (seen.only(np.isin(seen.passages, half)) for half in (sample[::2], sample[1::2]))
    words = np.array([cue[0] in GROUPS["words"] for cue, _ in seen.columns])
    best, least = sigmas, np.inf
    for factor in (1, *_WIDER):
        wider = np.where(words, factor * sigmas, sigmas)
        loss = first.loss(second.fit(wider, *others)) + second.loss(first.fit(wider, *others))
        if loss > min(least - _CLEAR_NATS, least * (1 - _CLEAR_SHARE)):
            break
        best, least = wider, loss
    return best


def _as_weights(
    model: Model, seen: "Observations", sigmas: np.ndarray, dense_sigma: float, transition_sigma: float
) -> Weights:
    sparse, dense, transitions = seen.fit(sigmas, dense_sigma, transition_sigma)
    moved = np.flatnonzero(np.abs(sparse).max(axis=1) > _NEGLIGIBLE)
    cues: dict[str, int] = {}
    columns = (seen.columns[column] for column in moved.tolist())
    places = [cues.setdefault(cue, len(cues)) * SLOTS + slot for cue, slot in columns]
    weights = Weights.zeros(2 * len(model.labels), len(dense), cues)
    weights.sparse.reshape(-1, len(weights.bias))[places] = sparse[moved]
    weights.dense[:], weights.transitions[:] = dense, transitions
    return weights
