"""Trains the prosody classifier, and the combiner on scores of acts that neither classifier has seen."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from dastream.corpus.lines import Line
from dastream.errors import DastreamError
from dastream.prosody.features import FINAL_HEIGHT
from dastream.prosody.fusion import Classifier, Combiner, Fusion, combiner_inputs, softmax
from dastream.tagging.model import Model
from dastream.training.calibration import found_scores, log_odds
from dastream.training.prosody_networks import HIDDEN, MEMBERS, average, balanced, fit_classifier, fit_mlp
from dastream.training.prosody_takes import CONDITIONS, OWN, RISING, Progress, Takes, hear

FEWEST_ACTS = 10
"""Of a label, with usable audio, for prosody to learn it."""
RAREST = 0.02
"""And the least share of the acts that it must have."""
FOLDS = 5
DECAY = 8.0
REINTONED_WEIGHT = 0.7
OBVIOUS_WEIGHT = 0.5
"""Of an act that its words give away: "is it direct" need not rise, so it teaches little about melody."""


def with_prosody(model: Model, lines: Sequence[Line], seed: int = 0) -> Model:
    """The model with prosody trained on these lines, whose words it must not have been trained on."""
    fusion = train_fusion(lines, word_scores(model, lines), model.labels, seed, questions=model.questions)
    return dataclasses.replace(model, fusion=fusion)


def word_scores(model: Model, lines: Sequence[Line]) -> np.ndarray:
    """Each line's probability of each label, by the bare words of the last act that is found in it."""
    return found_scores(log_odds(lines, model, given=False), model)


def train_fusion(
    lines: Sequence[Line],
    lexical_posteriors: np.ndarray,
    labels: Sequence[str],
    seed: int = 0,
    *,
    questions: Sequence[str] = (),
    progress: Progress | None = None,
) -> Fusion:
    """Prosody for a model with these labels, from the lines that have a label, a recording and times.

    `lexical_posteriors` has a row for each line and a column for each label, from a model that was not
    trained on that line. `questions` are the model's question labels.
    """
    return fit_fusion(hear(lines, seed, progress), lines, lexical_posteriors, labels, seed, questions)


def fit_fusion(
    takes: Takes,
    lines: Sequence[Line],
    lexical_posteriors: np.ndarray,
    labels: Sequence[str],
    seed: int,
    questions: Sequence[str],
    deaf: bool = False,
) -> Fusion:
    """The fusion for takes of these lines. A `deaf` one is the control: its combiner gets only the words."""
    counts = Counter(label for index in np.unique(takes.line) if (label := lines[index].label) in labels)
    classes = _classes(counts, questions)
    # The first class stands in for the rarer labels, here as in `combiner_inputs`.
    number: dict[str | None, int] = {label: 0 for label in labels if label not in questions}
    number.update((label, place) for place, label in enumerate(classes))
    takes = takes.where(np.array([lines[index].label in number for index in takes.line]))
    targets = np.array([number[lines[index].label] for index in takes.line])
    real = takes.ending == OWN

    heard = np.array([labels.index(label) for label in classes])
    scores = np.asarray(lexical_posteriors, np.float64)[takes.line]
    obvious = (targets > 0) & (scores[np.arange(len(targets)), heard[targets]] > 0.9)
    weights = np.where(obvious, OBVIOUS_WEIGHT, 1.0)
    # Made-up endings count only if the real yes/no questions end higher: in some languages they do not.
    asking = number.get(questions[0], 0) if questions else 0
    height = takes.features[:, FINAL_HEIGHT]
    rise = height[real & (targets == asking)].mean() > height[real & (targets == 0)].mean()
    targets[~real], weights[~real] = asking * (takes.ending[~real] == RISING), REINTONED_WEIGHT * rise

    rng = np.random.default_rng(seed)
    classifier, unseen = _classifier(takes, targets, weights, _folds(takes, lines, targets), rng)
    inputs = combiner_inputs(scores[real], heard, unseen, takes.features[real])
    meta = {"classes": classes, "acts": [counts[label] for label in classes], "questions": list(questions)}
    return Fusion(meta, classifier, _combiner(inputs, targets[real], deaf, rng))


def _classes(counts: Counter[Any], questions: Sequence[str]) -> list[str]:
    """The labels that are common enough to learn, the commonest that is no question first."""
    fewest = max(FEWEST_ACTS, RAREST * counts.total())
    classes = [label for label, count in counts.most_common() if count >= fewest]
    if len(classes) < 2:
        raise DastreamError(
            f"prosody needs two labels with {FEWEST_ACTS} acts each whose pitch can be heard, "
            f"but the recordings gave {dict(counts.most_common(3)) or 'none'}"
        )
    return sorted(classes, key=lambda label: label in questions)


def _classifier(
    takes: Takes, targets: np.ndarray, weights: np.ndarray, folds: np.ndarray, rng: np.random.Generator
) -> tuple[Classifier, np.ndarray]:
    """The classifier, calibrated on real takes for equal priors, and their out-of-fold posteriors."""
    classes, real = targets.max() + 1, takes.ending == OWN

    def fitted(without: int | None) -> Classifier:
        seen = (folds != without) & (weights > 0)
        return fit_classifier(takes.features[seen], targets[seen], weights[seen], classes, rng)

    unseen = np.zeros((len(targets), classes))
    for fold in np.unique(folds):
        unseen[folds == fold] = fitted(fold)(takes.features[folds == fold])
    unseen = unseen[real]
    calibration = fit_mlp(unseen, np.zeros_like(unseen), targets[real], balanced(targets[real]), 0, 1.0, rng)
    whole = fitted(None)
    calibrated = (whole.weights @ calibration.direct).astype(np.float32)
    return whole._replace(weights=calibrated, bias=calibration.output_bias), softmax(calibration(unseen))


def _combiner(inputs: np.ndarray, targets: np.ndarray, deaf: bool, rng: np.random.Generator) -> Combiner:
    """An MLP that starts from the product of the two classifiers, and learns where that is wrong."""
    classes, size = targets.max() + 1, inputs.shape[1]
    used = (np.arange(size) < (classes if deaf else size))[:, None]
    product = np.eye(size, classes, -classes) * used
    weights = np.full(len(targets), 1 / len(CONDITIONS))
    # How common each class is in this speech, and how the words' model errs on its sentences, says nothing of
    # other speech. So that is fitted first and then left out: audio that says nothing changes nothing.
    of_words = inputs[:, :classes]
    habits = fit_mlp(of_words, of_words, targets, weights, 0, 1.0, rng)
    offsets = of_words + habits(of_words) + inputs @ product
    net = average(
        [fit_mlp(inputs * used.T, offsets, targets, weights, HIDDEN, DECAY, rng) for _ in range(MEMBERS)]
    )
    return net._replace(hidden=net.hidden * used, direct=net.direct * used + product)


def _folds(takes: Takes, lines: Sequence[Line], targets: np.ndarray) -> np.ndarray:
    """Each take's fold: by speaker, or else by dialog or act, so that no fold has nearly all of a class."""
    speakers = [lines[index].speaker for index in takes.line]
    dialogs = [lines[index].dialog for index in takes.line]
    real = takes.ending == OWN
    for groups in speakers, dialogs, takes.line.tolist():
        sizes, fold_of = np.zeros(FOLDS), {}
        for group, size in Counter(groups).most_common():
            fold_of[group] = sizes.argmin()
            sizes[fold_of[group]] += size
        folds = np.array([fold_of[group] for group in groups])
        table = np.eye(FOLDS)[folds[real]].T @ np.eye(targets.max() + 1)[targets[real]]
        if np.all(table < 0.85 * table.sum(axis=0)):
            break
    return folds
