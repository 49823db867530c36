"""Temperature scaling, which makes a model's confidence match its accuracy."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from dastream.corpus.lines import Line, is_list
from dastream.evaluation.trial import run_trial
from dastream.tagging.model import Model
from dastream.tagging.schedule import dialogs

_FLATTENING = 4.0  # an act leaves out scores below 0.001, so they are read at a temperature that lifts them
_TEMPERATURES = np.geomspace(0.25, 8, 101)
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
    flattened = dataclasses.replace(model, temperature=_FLATTENING, found_factor=1.0)
    trial = run_trial(heard, flattened, given_segments=given, prosody=False)
    scores = [[found.get(label, 0.0005) for label in model.labels] for found in trial.scores]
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
