"""MAP estimation: the negative log likelihood plus |w − w₀|² / 2σ², minimised over the difference w − w₀."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dastream.adaptation.lbfgs import minimise
from dastream.adaptation.likelihood import Likelihood


class Difference(NamedTuple):
    """What to add to a base model's weights."""

    sparse: np.ndarray
    dense: np.ndarray
    transitions: np.ndarray


class Posterior:
    """The objective over a point in units of each weight's σ, so that the prior is |point|² / 2."""

    def __init__(
        self,
        likelihood: Likelihood,
        sparse: csr_array,
        sparse_sigmas: np.ndarray,
        transition_sigma: float,
        dense: np.ndarray | None = None,
        dense_sigma: float = 0.0,
    ) -> None:
        """`sparse` and `dense` hold each row's features. The type of `sparse` sets the precision."""
        self.likelihood, self._type = likelihood, sparse.dtype
        self._transition_sigma, self._dense_sigma = transition_sigma, dense_sigma
        self._dense = np.zeros((sparse.shape[0], 0), self._type) if dense is None else dense * dense_sigma

        # Most n-grams occur once. Features that occur in the very same rows act as one whose variance is
        # their sum, which leaves a fraction of the weights to fit and changes nothing in the result.
        fingerprints = np.random.default_rng(0).random(sparse.shape[0]) @ sparse
        _, kept, self._merged = np.unique(fingerprints, return_index=True, return_inverse=True)
        sigmas = np.sqrt(np.bincount(self._merged, sparse_sigmas**2))
        self._shares = (sparse_sigmas**2 / np.maximum(sigmas, 1e-30)[self._merged]).astype(self._type)
        self._sparse = sparse[:, kept]
        self._sparse.data *= sigmas.astype(self._type)[self._sparse.indices]
        self._ends = np.cumsum([len(kept), self._dense.shape[1]]) * likelihood.outputs
        self.size = int(self._ends[-1] + np.prod(likelihood.transition_shape))

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The value and the gradient."""
        loss, by_score, by_transition = self._loss(point)
        # Subnormal numbers would slow each product many times over.
        by_score = np.where(np.abs(by_score) > 1e-15, by_score, 0).astype(self._type)
        parts = self._sparse.T @ by_score, self._dense.T @ by_score, by_transition * self._transition_sigma
        return loss + float(np.square(point).sum(dtype=np.float64)) / 2, self._joined(*parts) + point

    def maximum(
        self, start: np.ndarray | None = None, tolerance: float = 0.05, iterations: int = 100
    ) -> np.ndarray:
        """The most probable point, to within about `tolerance` nats."""
        start = np.zeros(self.size, self._type) if start is None else start
        # A row's doubt about a tag stands in for the curvature that it adds to that tag's weights.
        errors = np.abs(self._loss(start)[1])
        doubt = (np.minimum(errors, 0.25) + errors.mean(axis=0) / 10).astype(self._type)
        transitions = np.full(self.likelihood.transition_shape, doubt.sum() / doubt.shape[1] ** 2)
        parts = self._sparse.power(2).T @ doubt, np.square(self._dense).T @ doubt
        curvature = 1 + self._joined(*parts, transitions * self._transition_sigma**2)
        # Overlapping features share that curvature; its root takes a third of the steps that it does itself.
        return minimise(self, start, curvature**-0.5, tolerance, iterations)

    def difference(self, point: np.ndarray) -> Difference:
        """A point as weights of the features that were passed in."""
        sparse, dense, transitions = self._split(point)
        spread = sparse[self._merged] * self._shares[:, None]
        return Difference(spread, dense * self._dense_sigma, transitions * self._transition_sigma)

    def _loss(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        sparse, dense, transitions = self._split(point)
        scores = self._sparse @ sparse
        if len(dense):
            scores += self._dense @ dense
        return self.likelihood(scores, transitions * self._transition_sigma)

    def _split(self, point: np.ndarray) -> Difference:
        sparse, dense, transitions = np.split(point, self._ends)
        outputs, shape = self.likelihood.outputs, self.likelihood.transition_shape
        return Difference(sparse.reshape(-1, outputs), dense.reshape(-1, outputs), transitions.reshape(shape))

    def _joined(self, *parts: np.ndarray) -> np.ndarray:
        return np.concatenate([part.ravel() for part in parts], dtype=self._type)
