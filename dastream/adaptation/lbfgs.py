"""L-BFGS. SciPy's, in double precision and with bounds, costs more for each step than our loss does."""

from collections import deque
from collections.abc import Callable

import numpy as np

_HISTORY = 10
_SUFFICIENT_DECREASE = 1e-4


def minimise(
    function: Callable[[np.ndarray], tuple[float, np.ndarray]],
    start: np.ndarray,
    step_sizes: np.ndarray,
    tolerance: float,
    iterations: int,
) -> np.ndarray:
    """The point where a function, which gives its value and gradient, is least.

    `step_sizes` guesses the inverse curvature along each axis. The search ends when ten steps gain less than
    `tolerance`, when the gradient shows that a curvature of at least 1 leaves less than that to gain, or
    when rounding hides any gain.
    """
    point = start
    value, gradient = function(point)
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_HISTORY)
    values, scale = deque([np.inf, value], maxlen=_HISTORY + 1), 1.0
    for _ in range(iterations):
        if min(gradient.dot(gradient) / 2, values[0] - value) < tolerance:
            break
        direction, shares = -gradient, []
        for moved, turned, curvature in reversed(history):
            shares.append(float(moved.dot(direction)) / curvature)
            direction -= shares[-1] * turned
        direction *= scale * step_sizes
        for (moved, turned, curvature), share in zip(history, reversed(shares), strict=True):
            direction += (share - float(turned.dot(direction)) / curvature) * moved
        for _ in range(20):
            with np.errstate(all="ignore"):  # too long a step overflows, and is shortened
                new_value, new_gradient = function(new_point := point + direction)
            if -np.inf < new_value < value + _SUFFICIENT_DECREASE * float(gradient.dot(direction)):
                break
            direction /= 4
        else:
            break
        turned = new_gradient - gradient
        if (curvature := float(direction.dot(turned))) > 0:
            history.append((direction, turned, curvature))
            scale = curvature / float(turned.dot(step_sizes * turned))
        point, value, gradient = new_point, new_value, new_gradient
        values.append(value)
    return point
