"""Incremental Viterbi decoding and marginals for a linear-chain CRF."""

import numpy as np

_max, _sum = np.maximum.reduce, np.add.reduce  # the array methods cost a Python call more


class Decoder:
    """The best tags of a growing, revisable run of words. Minus infinity forbids a tag or a transition."""

    def __init__(self, transitions: np.ndarray) -> None:
        self._out = np.ascontiguousarray(transitions, np.float64)
        self._into = np.ascontiguousarray(self._out.T)
        self._factors = np.exp(self._out)
        self.path: list[int] = []
        """The best tag of each word since the last commitment."""
        self._before: int | None = None
        self._emissions: list[np.ndarray] = []
        self._potentials: list[np.ndarray] = []
        self._best: list[np.ndarray] = []
        self._forward: list[np.ndarray] = []

    def update(self, first: int, emissions: np.ndarray) -> int:
        """Replace the words from `first` on with these (words × tags). Returns the first tag to change."""
        best, forward = self._best, self._forward
        del best[first:], forward[first:]
        rows = list(emissions)
        potentials = list(np.exp(emissions - _max(emissions, axis=1, keepdims=True)))
        self._emissions[first:], self._potentials[first:] = rows, potentials
        for emission, potential in zip(rows, potentials, strict=True):
            if best:
                best.append(_max(self._out + best[-1][:, None], axis=0) + emission)
                mass = forward[-1].dot(self._factors) * potential
            elif self._before is None:
                best.append(emission)
                mass = potential
            else:
                best.append(self._out[self._before] + emission)
                mass = self._factors[self._before] * potential
            forward.append(mass / _sum(mass))
        return self._trace(first)

    def marginals(self, index: int, ahead: int) -> np.ndarray:
        """Values in proportion to each tag's probability at one word, given at most `ahead` later words."""
        later = self._potentials[index + 1 : index + 1 + ahead]
        if not later:
            return self._forward[index]
        backward = self._factors.dot(later.pop())
        for potential in reversed(later):
            backward = self._factors.dot(potential * backward / _sum(backward))
        return self._forward[index] * backward

    def commit(self, count: int, tag: int | None) -> None:
        """Forget the first `count` words. The rest follow `tag`, or start a sequence if it is None."""
        rest = self._emissions[count:]
        self._before = tag
        self.path, self._emissions, self._potentials, self._best, self._forward = [], [], [], [], []
        if rest:
            self.update(0, np.array(rest))

    def _trace(self, first: int) -> int:
        """Follow the best path back, only as far as it differs from the previous one."""
        best, path, tail = self._best, self.path, []
        index = len(best) - 1
        tag = int(best[index].argmax()) if best else 0
        while index >= 0 and (index >= first or path[index] != tag):
            tail.append(tag)
            index -= 1
            if index >= 0:
                tag = int((best[index] + self._into[tag]).argmax())
        path[index + 1 :] = reversed(tail)
        return index + 1
