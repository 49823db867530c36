"""The trained part of prosody: a classifier of contours, and the MLP that combines it with the words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class Verdict(NamedTuple):
    """What words and audio say together about one act."""

    scores: np.ndarray
    """The probability of each of the model's labels."""
    prosody_scores: dict[str, float]
    """What the audio alone says, over the classes that it was trained to tell apart."""


class Fusion:
    """Plain arrays and their description."""

    def __init__(self, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        self.meta = dict(meta)
        """What is not an array; it can be written as JSON."""
        self._arrays = dict(arrays)

    @classmethod
    def from_stored(cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "Fusion":
        """The fusion whose `meta` and `arrays()` these were."""
        return cls(meta, arrays)

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights, by name."""
        return dict(self._arrays)
