"""Fits what makes a model's confidence match its accuracy."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from dastream.corpus.lines import Line, is_list
from dastream.evaluation.trial import run_trial
from dastream.tagging.labelling import calibrated
from dastream.tagging.model import Calibration, Model
from dastream.tagging.schedule import dialogs

_FLATTENING = 4.0  # an act leaves out scores below 0.001, so they are read at a temperature that lifts them
_TEMPERATURES = np.geomspace(0.25, 8, 101)
_DOUBTS = np.linspace(0, 0.3, 31)
_PRIOR_WEIGHT = 8.0  # keeps the temperature near 1 when only a few dozen acts speak for another


def log_odds(lines: Sequence[Line], model: Model, given: bool) -> np.ndarray:
    """Lines × labels: uncalibrated log probabilities from the words alone.

    Unless boundaries are `given`, they are those of the found act that holds the line's last word.
    """
    given = given or not model.finds_acts
    heard = [replace(line, label="") for line in lines]  # a trial skips lines that have no label
    for dialog in dialogs(lines).values():
        if not given and is_list([lines[index] for index in dialog]):
            for index in dialog:
                heard[index].dialog += f"/{index}"
    flattened = dataclasses.replace(model, temperature=_FLATTENING, found=None)
    trial = run_trial(heard, flattened, given_segments=given, prosody=False)
    scores = [[found.get(label, 0.0005) for label in model.labels] for found in trial.scores]
    return _FLATTENING * np.log(np.reshape(scores, (len(lines), len(model.labels))))


def tempered(odds: np.ndarray, temperature: float, doubt: float = 0.0) -> np.ndarray:
    """Each row of log odds as probabilities."""
    return calibrated(np.exp(odds - odds.max(axis=1, keepdims=True)), temperature, doubt)


def found_scores(odds: np.ndarray, model: Model) -> np.ndarray:
    """Found acts' log odds as the probabilities that the model publishes."""
    calibration = model.found or Calibration(model.temperature)
    return tempered(odds, calibration.temperature, calibration.doubt)


def best_temperature(odds: np.ndarray, right: np.ndarray) -> float:
    """The temperature under which the right labels, one index a row, are likeliest."""

    def cost(temperature: float) -> float:
        likelihoods = tempered(odds, temperature)[np.arange(len(right)), right]
        return _PRIOR_WEIGHT * np.log(temperature) ** 2 - np.log(likelihoods).sum()

    return round(float(min(_TEMPERATURES, key=cost)), 3)


def best_for_found(odds: np.ndarray, right: np.ndarray) -> Calibration:
    """The calibration with the least squared error. The likelihood would follow a few wrong boundaries."""
    wanted = np.eye(odds.shape[1])[right]

    def cost(pair: tuple[float, float]) -> float:
        return np.square(tempered(odds, *pair) - wanted).sum()

    best = min(itertools.product(_TEMPERATURES[::2], _DOUBTS), key=cost)
    return Calibration(*(round(float(value), 3) for value in best))
