"""Passages as the arrays that MAP estimation works on."""

import dataclasses
from array import array
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array

from dastream.adaptation.likelihood import Likelihood
from dastream.adaptation.passages import Passage
from dastream.adaptation.posterior import Difference, Posterior
from dastream.tagging.cues import features
from dastream.tagging.model import Model
from dastream.tagging.profile import Profile
from dastream.tagging.scene import END
from dastream.tagging.scorer import Scorer

_LEANS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5)
_NATS_PER_WORD = 0.001  # a tolerance in step with the data keeps the number of steps from growing with it


class Observations(NamedTuple):
    """All arrays but `transitions` have a row for each word."""

    scores: np.ndarray
    """The base model's, for each tag."""
    transitions: np.ndarray
    right: np.ndarray
    """The tags that may be the true one."""
    passages: np.ndarray
    sparse: csr_array
    columns: list[tuple[str, int]]
    """The cue and slot of each sparse feature."""
    dense: np.ndarray
    """The encoder's output."""

    def only(self, words: np.ndarray) -> Self:
        """The rows of some whole passages."""
        parts = ("scores", "right", "passages", "sparse", "dense")
        return self._replace(**{name: getattr(self, name)[words] for name in parts})

    def fit(self, sparse_sigmas: np.ndarray, dense_sigma: float, transition_sigma: float) -> Difference:
        """The MAP difference."""
        posterior = Posterior(
            self._likelihood(), self.sparse, sparse_sigmas, transition_sigma, self.dense, dense_sigma
        )
        return posterior.difference(posterior.maximum(tolerance=_NATS_PER_WORD * len(self.scores)))

    def loss(self, difference: Difference) -> float:
        """The negative log likelihood under a difference, in nats."""
        scores = self.sparse @ difference.sparse + self.dense @ difference.dense
        return self._likelihood()(scores, difference.transitions).log_total

    def without_boundary_bias(self) -> Self:
        """With the base model's overall lean towards ending acts taken out, as far as the words show one.

        A model may lean so on purpose, as that lowers its DER. A profile fitted to the leaning scores would
        undo it.
        """
        last = np.arange(len(self.transitions)) >= len(self.transitions) // 2
        likelihood = self._likelihood()
        lean = min(
            _LEANS,
            key=lambda lean: (
                likelihood(
                    np.zeros_like(self.scores) - lean * last, np.zeros_like(self.transitions)
                ).log_total
            ),
        )
        return self._replace(scores=self.scores - lean * last)

    def _likelihood(self) -> Likelihood:
        return Likelihood(
            self.scores, self.transitions, self.right, np.unique_counts(self.passages).counts.tolist()
        )


def observe(model: Model, base: Profile | None, passages: Sequence[Passage]) -> Observations:
    """What the model, with any base profile, makes of the passages that have labels."""
    encoder, given = model.encoder, not model.finds_acts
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
    matrix, columns = feature_matrix(rows)
    passage_of = np.repeat(range(len(scores)), list(map(len, scores)))
    return Observations(
        emissions, scorer.transitions, _possible(model, labels, ends), passage_of, matrix, columns, outputs
    )


def feature_matrix(rows: Iterable[Sequence[tuple[str, int]]]) -> tuple[csr_array, list[tuple[str, int]]]:
    """Rows × features, and the cue and slot of each feature."""
    columns: dict[tuple[str, int], int] = {}
    indices, starts = array("i"), array("i", [0])
    for row in rows:
        indices.extend([columns.setdefault(feature, len(columns)) for feature in row])
        starts.append(len(indices))
    return csr_array((np.ones(len(indices), np.float32), indices, starts)), list(columns)


def _possible(model: Model, labels: Sequence[str | None], ends: Sequence[bool | None]) -> np.ndarray:
    """Words × tags: those that agree with what is known of each word."""
    known = np.array([[model.labels.index(label) if label in model.labels else -1] for label in labels])
    by_label = (known == np.arange(len(model.labels))) | (known < 0)
    inside, last = np.array([[end is not True, end is not False] for end in ends]).T[..., None]
    return np.hstack((by_label & inside, by_label & last))
