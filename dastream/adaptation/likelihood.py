"""The conditional likelihood of many linear chains at once, and its gradient."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np


class Expected(NamedTuple):
    """A sum over paths, with its derivatives by each score and each transition."""

    log_total: float
    marginals: np.ndarray
    transitions: np.ndarray


class Chains:
    """Sequences that lie end to end in the rows of an array. One NumPy call takes a step in all of them."""

    def __init__(self, lengths: Sequence[int]) -> None:
        sizes = np.array(lengths)
        longest_first = np.argsort(-sizes, kind="stable")
        starts = (np.cumsum(sizes) - sizes)[longest_first]
        running = len(sizes) - np.cumsum(np.bincount(sizes))[:-1]
        self._rows = np.concatenate([starts[:count] + step for step, count in enumerate(running)])
        self._places = np.argsort(self._rows)
        edges = [0, *np.cumsum(running).tolist()]
        blocks = [slice(*edge) for edge in pairwise(edges)]
        self._first = blocks[0]
        self._steps = [(slice(a.start, a.start + b.stop - b.start), b) for a, b in pairwise(blocks)]
        self._previous = self._places[self._rows[self._first.stop :] - 1]

    def expect(self, scores: np.ndarray, transitions: np.ndarray) -> Expected:
        """Forward-backward over rows × tags. Minus infinity forbids a tag or a transition."""
        potentials = scores.take(self._rows, axis=0).astype(np.float64, copy=False)
        peaks = potentials.max(axis=1, keepdims=True)
        np.exp(np.subtract(potentials, peaks, out=potentials), out=potentials)
        factors, ones = np.exp(transitions), np.ones((len(transitions), 1))
        forward, totals = potentials.copy(), potentials @ ones
        forward[self._first] /= totals[self._first]
        for before, now in self._steps:
            mass = forward[now]
            mass *= forward[before].dot(factors)
            mass /= mass.dot(ones, out=totals[now])
        potentials /= totals
        backward, reverse = np.ones_like(forward), np.ascontiguousarray(factors.T, np.float64)
        for before, now in reversed(self._steps):
            arriving = potentials[now]
            arriving *= backward[now]
            arriving.dot(reverse, out=backward[before])
        counts = forward.take(self._previous, axis=0).T @ potentials[self._first.stop :] * factors
        forward *= backward
        return Expected(float(np.log(totals).sum() + peaks.sum()), forward.take(self._places, axis=0), counts)


class Likelihood:
    """The negative log probability of the known tags, as a function of what is added to a base model."""

    def __init__(
        self, scores: np.ndarray, transitions: np.ndarray, right: np.ndarray, lengths: Sequence[int]
    ) -> None:
        """`scores` and `transitions` are the base model's. `right` marks each row's possible true tags."""
        self.outputs: int = scores.shape[1]
        self.transition_shape: tuple[int, ...] = transitions.shape
        self._scores, self._transitions, self._chains = scores, transitions, Chains(lengths)
        self._truth = np.where(right, 0.0, -np.inf)
        # With one true path, its score is linear in the additions and needs no second pass.
        certain = (right.sum(axis=1) == 1).all()
        self._path = self._chains.expect(scores + self._truth, transitions) if certain else None

    def __call__(self, scores: np.ndarray, transitions: np.ndarray) -> Expected:
        """The loss with these additions, and its gradients by them."""
        summed = self._scores + scores, self._transitions + transitions
        if true := self._path:
            gain = np.vdot(true.marginals, scores) + np.vdot(true.transitions, transitions)
            true = true._replace(log_total=true.log_total + float(gain))
        else:
            true = self._chains.expect(summed[0] + self._truth, summed[1])
        every = self._chains.expect(*summed)
        return Expected(
            every.log_total - true.log_total,
            every.marginals - true.marginals,
            every.transitions - true.transitions,
        )
