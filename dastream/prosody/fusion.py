"""The trained part of prosody: a classifier of contours, and the MLP that combines it with the words."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from dastream.prosody.features import RELIABILITY

LEAST = 1e-3
"""The combiner does not tell smaller probabilities apart."""


class Verdict(NamedTuple):
    """What words and audio say together about one act."""

    scores: np.ndarray
    """The probability of each of the model's labels."""
    prosody_scores: dict[str, float]
    """What the audio alone says, over the classes that it was trained to tell apart, with equal priors."""


def softmax(logits: np.ndarray) -> np.ndarray:
    """Probabilities along the last axis."""
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)


class Classifier(NamedTuple):
    """A radial-basis network: an act is judged by its likeness to typical contours."""

    mean: np.ndarray
    scale: np.ndarray
    centres: np.ndarray
    """One in each column, scaled like the features."""
    norms: np.ndarray
    """The centres' squared lengths."""
    weights: np.ndarray
    bias: np.ndarray

    def likeness(self, features: np.ndarray) -> np.ndarray:
        """How near an act, or each row of acts, is to each centre."""
        scaled = (features - self.mean) * self.scale
        return np.exp(2 * scaled @ self.centres - self.norms - np.vecdot(scaled, scaled)[..., None])

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """The classes' logits."""
        return self.likeness(features) @ self.weights + self.bias


class Combiner(NamedTuple):
    """An MLP with one hidden layer and a direct path. Its outputs are added to the words' log scores."""

    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    direct: np.ndarray
    output_bias: np.ndarray

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        hidden = np.tanh(inputs @ self.hidden + self.hidden_bias)
        return hidden @ self.output + inputs @ self.direct + self.output_bias


def combiner_inputs(
    scores: np.ndarray, heard: np.ndarray, prosody: np.ndarray, features: np.ndarray
) -> np.ndarray:
    """Each class's log probability by the words and by prosody, then how reliable the pitch was.

    It takes one act, or rows of them. `heard` holds the classes' places among the labels of `scores`. The
    first class stands in for all other labels, as it does in speech data that lacks them.
    """
    both = np.concatenate([scores[..., heard], prosody], axis=-1)
    both[..., 0] = 1 - both[..., 1 : len(heard)].sum(axis=-1)
    return np.concatenate([np.log(np.maximum(both, LEAST)), features[..., RELIABILITY]], axis=-1)


class Fusion:
    """Plain arrays and their description.

    In `meta`, `classes` are the labels that the speech data had, its plainest first; `acts` counts them;
    `questions` are the model's question labels, the one that asks for a yes or no first.
    """

    def __init__(self, meta: Mapping[str, Any], classifier: Classifier, combiner: Combiner) -> None:
        self.meta = dict(meta)
        self.classifier, self.combiner = classifier, combiner

    @classmethod
    def from_stored(cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """The fusion whose `meta` and `arrays()` these were."""
        classifier = Classifier(*(arrays[name] for name in Classifier._fields))
        return cls(meta, classifier, Combiner(*(arrays[name] for name in Combiner._fields)))

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights, by name."""
        return self.classifier._asdict() | self.combiner._asdict()
