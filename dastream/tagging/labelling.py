"""From an act's scores to its label, confidence and published scores."""

from collections.abc import Sequence

import numpy as np

from dastream.tagging.model import Model
from dastream.words import Word

# A recogniser's question mark multiplies the odds of a question, and lifts one that the words ruled out.
_MARK_ODDS, _MARK_FLOOR = 40.0, 0.02
_LEAST_SCORE = 0.001


def labelled(model: Model, scores: np.ndarray, last: Word) -> tuple[str, float, dict[str, float]]:
    """The label, confidence and scores of an act that ends with the word `last`."""
    if "?" in last.text and model.questions:
        questions = [model.labels.index(label) for label in model.questions]
        scores = scores.copy()
        scores[questions[0]] += _MARK_FLOOR
        scores[questions] *= _MARK_ODDS
        scores /= scores.sum()
    values = scores.tolist()
    label, named = model.labels[values.index(max(values))], by_label(model, values)
    return label, named[label], named


def by_label(model: Model, scores: Sequence[float]) -> dict[str, float]:
    """The scores worth publishing, to four places."""
    pairs = zip(model.labels, scores, strict=True)
    return {label: round(score * 10_000) / 10_000 for label, score in pairs if score >= _LEAST_SCORE}


def calibrated(marginals: np.ndarray, temperature: float) -> np.ndarray:
    """Probabilities from values in proportion to the CRF's marginals, along the last axis."""
    scores = marginals ** (1 / temperature)
    return scores / np.add.reduce(scores, axis=-1, keepdims=True)
