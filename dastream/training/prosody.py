"""Trains the prosody classifier, and the combiner on scores of acts that neither classifier has seen."""

import dataclasses
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dastream.corpus.lines import Line, bare
from dastream.errors import DastreamError
from dastream.offline import tag_lines
from dastream.prosody.fusion import Fusion, combiner_inputs, softmax, word_inputs
from dastream.tagging.model import Model
from dastream.training.prosody_networks import HIDDEN, MEMBERS, average, balanced, fit_classifier, fit_mlp
from dastream.training.prosody_takes import CONDITIONS, Progress, Takes, hear

FEWEST_ACTS = 10
"""Of a label, with usable audio, for prosody to learn it."""
RAREST = 0.02
"""And the least share of the acts that it must have."""
FOLDS = 5
DECAY = 10.0


def with_prosody(model: Model, lines: Sequence[Line], seed: int = 0) -> Model:
    """The model with prosody trained on these lines, whose words it must not have been trained on."""
    fusion = train_fusion(lines, word_scores(model, lines), model.labels, seed, questions=model.questions)
    return dataclasses.replace(model, fusion=fusion)


def word_scores(model: Model, lines: Sequence[Line]) -> np.ndarray:
    """Each line's probability of each label, by its words without case or punctuation."""
    acts = tag_lines([bare(line) for line in lines], model, given_segments=True, prosody=False)
    return np.array([[act.scores.get(label, 0.0) for label in model.labels] for act in acts])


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
    fewest = max(FEWEST_ACTS, RAREST * counts.total())
    classes = [label for label, count in counts.most_common() if label and count >= fewest]
    if len(classes) < 2:
        raise DastreamError(
            f"prosody needs two labels with {FEWEST_ACTS} acts each whose pitch can be heard, "
            f"but the recordings gave {dict(counts.most_common(3)) or 'none'}"
        )
    classes.sort(key=lambda label: label in questions)
    # The first class stands in for the rarer labels, here as in `word_inputs`.
    number: dict[str | None, int] = {label: 0 for label in labels if label not in questions}
    number.update((label, place) for place, label in enumerate(classes))
    takes = takes.where(np.array([lines[index].label in number for index in takes.line]))
    targets = np.array([number[lines[index].label] for index in takes.line])
    rng = np.random.default_rng(seed)

    unseen = np.zeros((len(targets), len(classes)))
    folds = _folds(takes, lines)
    for fold in np.unique(folds):
        out = folds == fold
        classifier = fit_classifier(takes.features[~out], targets[~out], len(classes), rng)
        unseen[out] = classifier(takes.features[out])
    calibration = fit_mlp(unseen, np.zeros_like(unseen), targets, balanced(targets), 0, 1.0, rng)
    classifier = fit_classifier(takes.features, targets, len(classes), rng)
    classifier = classifier._replace(
        weights=(classifier.weights @ calibration.direct).astype(np.float32), bias=calibration.output_bias
    )

    heard = np.array([labels.index(label) for label in classes])
    of_words = word_inputs(np.asarray(lexical_posteriors)[takes.line], heard, takes.words)
    inputs = combiner_inputs(of_words, softmax(calibration(unseen)), takes.features)
    used = np.arange(inputs.shape[1]) < (of_words if deaf else inputs).shape[1]
    weights = np.full(len(targets), 1 / len(CONDITIONS))
    offsets = of_words[:, : len(classes)]
    combiner = average(
        [fit_mlp(inputs * used, offsets, targets, weights, HIDDEN, DECAY, rng) for _ in range(MEMBERS)]
    )
    combiner = combiner._replace(
        hidden=combiner.hidden * used[:, None], direct=combiner.direct * used[:, None]
    )
    meta = {"classes": classes, "acts": [counts[label] for label in classes], "questions": list(questions)}
    return Fusion(meta, classifier, combiner)


def _folds(takes: Takes, lines: Sequence[Line]) -> np.ndarray:
    """Each take's fold: by speaker, or with too few of those by dialog, or else by act."""
    speakers = [lines[index].speaker for index in takes.line]
    dialogs = [lines[index].dialog for index in takes.line]
    groups = next(keys for keys in (speakers, dialogs, takes.line.tolist()) if len(set(keys)) >= 3)
    sizes, fold_of = np.zeros(FOLDS), {}
    for group, size in Counter(groups).most_common():
        fold_of[group] = sizes.argmin()
        sizes[fold_of[group]] += size
    return np.array([fold_of[group] for group in groups])
