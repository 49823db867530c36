"""Error rates, F1, calibration and significance. Every rate is a share from 0 to 1."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

FIRST_FOUR = ("statement", "order", "yes_no_question", "other_question")
CALIBRATION_BINS = 10
RESAMPLES = 1000
MIN_DIALOGS = 10
"""With fewer dialogs than this, the bootstrap draws acts."""
_MAX_BLOCKS = 1000


class Outcome(NamedTuple):
    """What a system made of one reference act."""

    reference: str
    predicted: str
    """The label of the found act that holds the reference act's last word."""
    confidence: float = 1.0
    same_boundaries: bool = True
    dialog: str = ""

    @property
    def right(self) -> bool:
        """Both the boundaries and the label are."""
        return self.same_boundaries and self.predicted == self.reference


class ClassScores(msgspec.Struct):
    """One reference label. Precision, recall and F1 judge the label alone, DER the boundaries too."""

    acts: int
    precision: float
    recall: float
    f1: float
    der: float


class Bin(msgspec.Struct):
    """The acts whose confidence fell into one tenth of the scale."""

    acts: int
    confidence: float
    accuracy: float


class SignTest(msgspec.Struct):
    """Two systems on the same acts."""

    better: int
    """Acts that only the first system has right."""
    worse: int
    p: float
    """Exact and two-tailed."""


class Scores(msgspec.Struct):
    """Everything measured on final acts."""

    acts: int
    der: float
    """Reference acts whose boundaries or label are wrong."""
    boundary_error: float
    label_error: float
    macro_f1: float
    """Over the labels that the references contain."""
    first_four_error: float | None
    """Wrong labels among acts whose reference is in `FIRST_FOUR`; null unless a kiosk's label occurs."""
    calibration_error: float
    """The mean gap between confidence and accuracy, over ten bins of equal width."""
    intervals: dict[str, tuple[float, float]]
    """95% bootstrap intervals."""
    classes: dict[str, ClassScores]
    confusion: dict[str, dict[str, int]]
    """Counts by reference, then prediction."""
    calibration: list[Bin]


def score(outcomes: Sequence[Outcome], seed: int = 0) -> Scores:
    """All measures of at least one outcome."""
    classes = class_scores(outcomes)
    confusion: dict[str, dict[str, int]] = {label: {} for label in classes}
    for (reference, predicted), count in Counter((o.reference, o.predicted) for o in outcomes).most_common():
        confusion[reference][predicted] = count
    four = [o.predicted != o.reference for o in outcomes if o.reference in FIRST_FOUR]
    return Scores(
        acts=len(outcomes),
        der=der(outcomes),
        boundary_error=sum(not o.same_boundaries for o in outcomes) / len(outcomes),
        label_error=sum(o.predicted != o.reference for o in outcomes) / len(outcomes),
        macro_f1=sum(scores.f1 for scores in classes.values()) / len(classes),
        first_four_error=sum(four) / len(four) if classes.keys() & FIRST_FOUR[1:] else None,
        calibration_error=calibration_error(outcomes),
        intervals=intervals(outcomes, seed),
        classes=classes,
        confusion=confusion,
        calibration=calibration(outcomes),
    )


def der(outcomes: Sequence[Outcome]) -> float:
    """The dialog-act error rate."""
    return sum(not outcome.right for outcome in outcomes) / len(outcomes)


def class_scores(outcomes: Sequence[Outcome]) -> dict[str, ClassScores]:
    """The scores of each reference label, the commonest first."""
    predicted = Counter(o.predicted for o in outcomes)
    hits = Counter(o.reference for o in outcomes if o.predicted == o.reference)
    errors = Counter(o.reference for o in outcomes if not o.right)
    return {
        label: ClassScores(
            acts=acts,
            precision=hits[label] / max(predicted[label], 1),
            recall=hits[label] / acts,
            f1=2 * hits[label] / (acts + predicted[label]),
            der=errors[label] / acts,
        )
        for label, acts in Counter(o.reference for o in outcomes).most_common()
    }


def calibration(outcomes: Sequence[Outcome]) -> list[Bin]:
    """The bins that hold any acts, in order of confidence."""
    confidence = np.array([o.confidence for o in outcomes])
    hit = np.array([o.predicted == o.reference for o in outcomes])
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    members = (bins == number for number in np.unique(bins))
    return [Bin(int(m.sum()), float(confidence[m].mean()), float(hit[m].mean())) for m in members]


def calibration_error(outcomes: Sequence[Outcome]) -> float:
    """The expected calibration error of the chosen label's confidence."""
    return sum(b.acts * abs(b.confidence - b.accuracy) for b in calibration(outcomes)) / len(outcomes)


def intervals(outcomes: Sequence[Outcome], seed: int = 0) -> dict[str, tuple[float, float]]:
    """95% intervals from drawing whole dialogs, because the errors within one dialog go together."""
    random = np.random.default_rng(seed)
    units = _numbered([o.dialog for o in outcomes])
    if units.max() + 1 < MIN_DIALOGS:
        units = np.arange(len(outcomes))
    # Units pooled at random are still independent, and bound the cost of a draw.
    blocks = random.permutation(units.max() + 1)[units] % _MAX_BLOCKS
    size = blocks.max() + 1
    draws = random.multinomial(size, np.full(size, 1 / size), RESAMPLES).astype(float)

    labels = _numbered([o.reference for o in outcomes] + [o.predicted for o in outcomes])
    reference, predicted = labels.reshape(2, -1)
    hit = reference == predicted
    together = np.array([o.same_boundaries for o in outcomes])

    def drawn(label: np.ndarray, counted: np.ndarray | float = 1.0) -> np.ndarray:
        counts = np.zeros((size, labels.max() + 1))
        np.add.at(counts, (blocks, label), counted)
        return draws @ counts

    acts = drawn(reference)
    f1 = 2 * drawn(reference, hit) / np.maximum(acts + drawn(predicted), 1)
    samples = {
        "der": drawn(reference, ~(hit & together)).sum(1) / acts.sum(1),
        "boundary_error": drawn(reference, ~together).sum(1) / acts.sum(1),
        "label_error": drawn(reference, ~hit).sum(1) / acts.sum(1),
        "macro_f1": f1.sum(1) / (acts > 0).sum(1),
    }
    return {name: tuple(np.quantile(values, (0.025, 0.975)).tolist()) for name, values in samples.items()}


def sign_test(first: Sequence[Outcome], second: Sequence[Outcome]) -> SignTest:
    """Whether one of two systems is right more often on the acts where only one of them is."""
    from scipy.special import bdtr

    pairs = Counter((a.right, b.right) for a, b in zip(first, second, strict=True))
    better, worse = pairs[True, False], pairs[False, True]
    return SignTest(better, worse, min(1.0, 2 * float(bdtr(min(better, worse), better + worse, 0.5))))


def _numbered(names: Sequence[str]) -> np.ndarray:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names])
