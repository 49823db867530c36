"""From an act's scores to its label, confidence and published scores."""

from collections.abc import Sequence

import numpy as np

from dastream.tagging.model import Model
from dastream.words import Word

# A recogniser's question mark multiplies the odds of a question, and lifts one that the words ruled out.
_MARK_ODDS, _MARK_FLOOR = 40.0, 0.02
_LEAST_SCORE = 0.001


def labelled(model: Model, scores: list[float], last: Word) -> tuple[str, float, dict[str, float]]:
    """The label, confidence and scores of an act that ends with the word `last`."""
    if "?" in last.text and model.questions:
        questions = [model.labels.index(label) for label in model.questions]
        marked = np.array(scores)
        marked[questions[0]] += _MARK_FLOOR
        marked[questions] *= _MARK_ODDS
        scores = (marked / marked.sum()).tolist()
    label, named = model.labels[scores.index(max(scores))], by_label(model, scores)
    return label, named[label], named


def by_label(model: Model, scores: Sequence[float]) -> dict[str, float]:
    """The scores worth publishing, to four places."""
    labels = model.labels
    return {
        labels[at]: (score * 1e4 + 0.5) // 1 / 1e4 for at, score in enumerate(scores) if score >= _LEAST_SCORE
    }


def calibrated(marginals: np.ndarray, temperature: float, doubt: float = 0.0) -> np.ndarray:
    """Probabilities from values in proportion to the CRF's marginals, along the last axis."""
    scores = marginals ** (1 / temperature)
    scores /= np.add.reduce(scores, axis=-1, keepdims=True)
    return scores * (1 - doubt) + doubt / scores.shape[-1] if doubt else scores
