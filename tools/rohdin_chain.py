"""The paper's CRF with its boundaries given, as a chain with one step for each act instead of each word.

All words of an act share its label, so their scores can be summed beforehand, and the transitions inside
it counted. The likelihood is that of the word-level model, at a seventh of the steps.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from dastream.adaptation.likelihood import Chains, Expected, Likelihood
from dastream.adaptation.observations import feature_matrix
from dastream.adaptation.posterior import Posterior
from dastream.corpus.lines import Line
from dastream.tagging.cues import features
from dastream.tagging.schedule import turns

KINDS = "123b0"
"""The kinds of cue that the paper uses: 1- to 3-grams, the boundary indicator and the bias."""

Sigmas = Callable[[np.ndarray], tuple[np.ndarray, float]]
"""Gives the σ of some features, and that of the transitions between acts."""


class Acts(NamedTuple):
    """One row for each act, each speaker's in one meeting together and in order."""

    features: csr_array
    groups: np.ndarray
    """Each feature's index into `KINDS`; the transitions come after those."""
    lines: np.ndarray
    """Each act's index in the corpus."""
    labels: np.ndarray
    single: np.ndarray
    """The act has one word."""
    sequences: np.ndarray


class Scored(NamedTuple):
    """A model, as far as some acts need it."""

    scores: np.ndarray
    """Acts × labels."""
    transitions: np.ndarray
    """From a label's last word × to the first word of a longer act, then of a one-word act."""


def collapse(lines: Sequence[Line], labels: Sequence[str]) -> Acts:
    """The acts of a fully labelled corpus, with the features that `dastream train` gives their words."""
    sequences = list(turns(lines, [""] * len(lines), wait=np.inf, given=True))
    words, columns = feature_matrix(
        row for turn in sequences for row in features(turn.tokens, ["words", "boundary"])
    )
    last = np.array([token.boundary for turn in sequences for token in turn.tokens[:-1]])
    ends = np.flatnonzero(last) + 1
    sizes = np.diff(ends, prepend=0)
    # A feature has one weight inside an act and another at its last word.
    indices = 2 * words.indices + np.repeat(last, np.diff(words.indptr))
    summed = csr_array((words.data, indices, words.indptr[[0, *ends]]), (len(ends), 2 * len(columns)))
    summed.sum_duplicates()
    used = np.flatnonzero(np.bincount(summed.indices))
    inner = csr_array(np.stack([np.maximum(sizes - 2, 0), sizes > 1], axis=1, dtype=np.float32))
    groups = np.repeat([KINDS.index(cue[0]) for cue, _ in columns], 2)[used]
    owners = np.concatenate([turn.lines for turn in sequences])[last]
    return Acts(
        features=hstack([summed[:, used], inner], format="csr"),
        groups=np.append(groups, [len(KINDS)] * 2),
        lines=owners,
        labels=np.array([labels.index(lines[index].label or "") for index in owners]),
        single=sizes == 1,
        sequences=np.repeat(np.arange(len(sequences)), [len(turn.lines) for turn in sequences])[last],
    )


class ActLikelihood(Likelihood):
    """The likelihood of some acts. An act's tag is that of its first word, so half the tags suit each act."""

    def __init__(
        self, acts: Acts, rows: np.ndarray, base: Scored, counted: np.ndarray | slice = slice(None)
    ) -> None:
        """Scores are for `rows`, of which only the `counted` ones are learned from."""
        self._counted, rows = counted, rows[counted]
        scores, transitions = _by_tag(acts, rows, base._replace(scores=base.scores[counted]))
        self.labels = base.scores.shape[1]
        right = np.eye(2 * self.labels, dtype=bool)[acts.labels[rows] + self.labels * acts.single[rows]]
        super().__init__(scores, transitions, right, _lengths(acts, rows))
        self.outputs, self.transition_shape = self.labels, base.transitions.shape

    def __call__(self, scores: np.ndarray, transitions: np.ndarray) -> Expected:
        loss, by_tag, by_transition = super().__call__(
            np.tile(scores[self._counted], 2), np.tile(transitions, (2, 1))
        )
        by_score = np.zeros_like(scores)
        by_score[self._counted] = by_tag[:, : self.labels] + by_tag[:, self.labels :]
        return Expected(loss, by_score, by_transition[: self.labels] + by_transition[self.labels :])


def adapted(acts: Acts, taught: np.ndarray, base: Scored, tested: np.ndarray, sigmas: Sigmas) -> Scored:
    """What MAP on the `taught` rows, which `base` scores, adds to the `tested` ones."""
    own = acts.features[taught]
    used, indices = np.unique(own.indices, return_inverse=True)
    narrow = csr_array((own.data, indices, own.indptr))
    posterior = Posterior(ActLikelihood(acts, taught, base), narrow, *sigmas(used))
    weights, _, transitions = posterior.difference(posterior.maximum())
    rows = acts.features[tested]
    places = np.minimum(np.searchsorted(used, rows.indices), len(used) - 1)
    known = csr_array(
        (rows.data * (used[places] == rows.indices), places, rows.indptr), (len(tested), len(used))
    )
    return Scored(known @ weights, transitions)


def excerpt(acts: Acts, rows: np.ndarray, model: Scored, chosen: np.ndarray) -> Scored:
    """The scores of the `chosen` among the rows, with the transitions to neighbours that are left out.

    Those neighbours have the labels that the model gives them.
    """
    scores, labels = model.scores.copy(), model.scores.shape[1]
    if len(chosen) < len(rows):
        guesses, inside = decode(acts, rows, model), np.isin(np.arange(len(rows)), chosen)
        transitions = model.transitions.reshape(labels, 2, labels)
        for at in np.flatnonzero((inside[:-1] != inside[1:]) & (np.diff(acts.sequences[rows]) == 0)):
            step = transitions[:, int(acts.single[rows[at + 1]])]
            scores[at] += step[:, guesses[at + 1]]
            scores[at + 1] += step[guesses[at]]
    return Scored(scores[chosen], model.transitions)


def decode(acts: Acts, rows: np.ndarray, model: Scored) -> np.ndarray:
    """Each act's label of greatest marginal probability, as the tagger chooses it."""
    marginals = Chains(_lengths(acts, rows)).expect(*_by_tag(acts, rows, model)).marginals
    return marginals.argmax(axis=1) % model.scores.shape[1]


def _by_tag(acts: Acts, rows: np.ndarray, model: Scored) -> tuple[np.ndarray, np.ndarray]:
    suits = np.repeat(acts.single[rows, None] == [False, True], model.scores.shape[1], axis=1)
    return np.where(suits, np.tile(model.scores, 2), -np.inf), np.tile(model.transitions, (2, 1))


def _lengths(acts: Acts, rows: np.ndarray) -> list[int]:
    """Of the runs of acts that follow one another."""
    breaks = np.flatnonzero((np.diff(rows) != 1) | (np.diff(acts.sequences[rows]) != 0)) + 1
    return np.diff(breaks, prepend=0, append=len(rows)).tolist()
