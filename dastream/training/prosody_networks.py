"""Fits the two small networks of `prosody.fusion`."""

import numpy as np
from scipy import optimize

from dastream.prosody.features import TIMING_AND_VOICING
from dastream.prosody.fusion import Classifier, Combiner, softmax

CENTRES = 512
SHARPNESS = 0.5
"""Of the radial basis, per feature's variance."""
RIDGE = 5.0
HIDDEN = 8
MEMBERS = 3
"""MLPs whose outputs are averaged."""


def balanced(targets: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1 that give each class the same total."""
    weights = 1 / np.bincount(targets)[targets]
    return weights / weights.mean()


def fit_classifier(
    features: np.ndarray, targets: np.ndarray, weights: np.ndarray, classes: int, rng: np.random.Generator
) -> Classifier:
    """Kernel ridge regression, with rare classes weighted up. Its outputs rank well, but want calibrating."""
    weights = weights / np.bincount(targets, weights)[targets] ** 0.5
    weights /= weights.mean()
    mean = features.mean(axis=0)
    scale = np.float32(np.sqrt(SHARPNESS / features.shape[1])) / np.maximum(features.std(axis=0), 0.05)
    scale[TIMING_AND_VOICING] *= 1.7  # lest the many values of the contour outvote these few
    chosen = features[rng.choice(len(features), min(CENTRES, len(features)), False, weights / weights.sum())]
    centres = (chosen - mean) * scale
    untrained = np.zeros(classes, np.float32)
    shape = Classifier(mean, scale, centres.T.copy(), np.vecdot(centres, centres), untrained, untrained)
    likeness = shape.likeness(features).astype(np.float64)
    wanted = np.eye(classes)[targets] / np.bincount(targets, weights, classes).clip(1) * weights.sum() - 1
    penalty = RIDGE * shape.likeness(chosen) + 1e-3 * np.eye(len(chosen))
    solved = np.linalg.solve((likeness.T * weights) @ likeness + penalty, (likeness.T * weights) @ wanted)
    return shape._replace(weights=solved.astype(np.float32))


def fit_mlp(
    inputs: np.ndarray,
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    hidden: int,
    decay: float,
    rng: np.random.Generator,
) -> Combiner:
    """Minimises the weighted cross-entropy of `offsets` plus the outputs.

    `decay` pulls the outputs towards zero, so that the offsets stand where the data say little.
    """
    mean, scale = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 0.05)
    scaled, size, classes = (inputs - mean) / scale, inputs.shape[1], offsets.shape[1]
    shapes = [(size, hidden), (hidden,), (hidden, classes), (size, classes), (classes,)]
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    wanted = np.eye(classes)[targets]

    def unpack(flat: np.ndarray) -> Combiner:
        return Combiner(*(part.reshape(s) for part, s in zip(np.split(flat, ends[:-1]), shapes, strict=True)))

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        net = unpack(flat)
        active = np.tanh(scaled @ net.hidden + net.hidden_bias)
        predicted = softmax(offsets + active @ net.output + scaled @ net.direct + net.output_bias)
        loss = -weights @ np.log(np.vecdot(predicted, wanted) + 1e-12)
        error = (predicted - wanted) * weights[:, None]
        back = error @ net.output.T * (1 - active * active)
        parts = [scaled.T @ back, back.sum(axis=0), active.T @ error, scaled.T @ error, error.sum(axis=0)]
        return loss + decay / 2 * flat @ flat, np.concatenate([part.ravel() for part in parts]) + decay * flat

    start = rng.normal(0, 0.3, ends[-1]) * (np.arange(ends[-1]) < ends[2])
    net = unpack(optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x)
    first, direct = net.hidden / scale[:, None], net.direct / scale[:, None]
    return Combiner(
        first, net.hidden_bias - mean @ first, net.output, direct, net.output_bias - mean @ direct
    )


def average(members: list[Combiner]) -> Combiner:
    """One wider MLP whose output is the members' mean."""
    hidden, hidden_bias, output, direct, output_bias = zip(*members, strict=True)
    return Combiner(
        np.hstack(hidden),
        np.hstack(hidden_bias),
        np.vstack(output) / len(members),
        np.mean(direct, axis=0),
        np.mean(output_bias, axis=0),
    )
