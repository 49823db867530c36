"""Temperature scaling, which makes a model's confidence match its accuracy."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from dastream.corpus.lines import Line
from dastream.offline import tag_lines
from dastream.tagging.model import Model
from dastream.terminal import progress

_FLATTENING = 4.0  # an act leaves out scores below 0.001, so they are read at a temperature that lifts them
_TEMPERATURES = np.geomspace(0.25, 8, 101)
_PRIOR_WEIGHT = 8.0  # keeps the temperature near 1 when only a few dozen acts speak for another


def log_odds(lines: Sequence[Line], model: Model) -> np.ndarray:
    """Lines × labels: uncalibrated log probabilities from the words alone, with boundaries given."""
    flattened = dataclasses.replace(model, temperature=_FLATTENING)
    acts = progress(tag_lines(lines, flattened, given_segments=True, prosody=False), "Tagging", len(lines))
    scores = [[act.scores.get(label, 0.0005) for label in model.labels] for act in acts]
    return _FLATTENING * np.log(np.reshape(scores, (len(lines), len(model.labels))))


def tempered(odds: np.ndarray, temperature: float) -> np.ndarray:
    """Each row of log odds as probabilities at this temperature."""
    scores = np.exp((odds - odds.max(axis=1, keepdims=True)) / temperature)
    return scores / scores.sum(axis=1, keepdims=True)


def best_temperature(odds: np.ndarray, right: np.ndarray) -> float:
    """The temperature under which the right labels, one index a row, are likeliest."""

    def cost(temperature: float) -> float:
        likelihoods = tempered(odds, temperature)[np.arange(len(right)), right]
        return _PRIOR_WEIGHT * np.log(temperature) ** 2 - np.log(likelihoods).sum()

    return round(float(min(_TEMPERATURES, key=cost)), 3)
