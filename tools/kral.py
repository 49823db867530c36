"""Repeats Král, Cerisara & Klečková's comparison of classifier combinations, in folds by speaker.

    python -m tools.kral ../shared/data/acted-{czech,english}/train.jsonl.gz

All classifiers have equal priors, as in the paper. The weight of the weighted sum and the MLP combiner are
fitted to posteriors of training speakers whom the two classifiers did not see.
"""

import argparse
import warnings
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import numpy as np
import soxr
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import balanced_accuracy_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GroupKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from dastream.audio.files import read_audio
from dastream.audio.periodicity import CLEAR, RATE, autocorrelation
from dastream.audio.pitch import STEP
from dastream.corpus.lines import Line, bare
from dastream.corpus.reader import read_corpus, read_field
from dastream.evaluation.measures import FIRST_FOUR
from dastream.evaluation.tables import Table, percent
from dastream.inputs import SAMPLE_RATE
from dastream.prosody.features import SLICES
from dastream.prosody.fusion import softmax
from dastream.training.prosody_networks import balanced

PAPER = {
    "Words: unigram": 92.3,
    "Prosody: GMM": 44.7,
    "Prosody: MLP": 43.5,
    "Maximum": 69.4,
    "Minimum": 71.7,
    "Median": 72.2,
    "Product": 72.3,
    "Weighted sum": 92.3,
    "MLP combiner": "about 94.3",
    "The same MLP on the words alone": "–",
}
WHO_IS_RIGHT = {
    "Both": (True, True, "–"),
    "Words only": (True, False, "–"),
    "Prosody only": (False, True, "2.12"),
    "Neither": (False, False, "5.57"),
}
FOLDS = 10
SEED = 0


def voices(corpus: Path) -> np.ndarray:
    """Who speaks each line: its actor, where the corpus knows that one actor plays several speakers."""
    pairs = zip(read_field(corpus, "actor"), read_field(corpus, "speaker"), strict=True)
    return np.array([actor or speaker for actor, speaker in pairs])


def folds(speakers: np.ndarray, most: int = FOLDS) -> list[tuple[np.ndarray, np.ndarray]]:
    """Pairs of training and test lines that share no speaker."""
    return list(GroupKFold(min(most, len(set(speakers)))).split(speakers, groups=speakers))


def unigram(
    texts: np.ndarray, targets: np.ndarray, unseen: np.ndarray, equal_priors: bool = True
) -> np.ndarray:
    """Posteriors of the unseen texts under one add-one unigram model a class."""
    model = make_pipeline(CountVectorizer(analyzer=str.split), MultinomialNB(fit_prior=not equal_priors))
    return model.fit(texts, targets).predict_proba(unseen)


def slices(lines: list[Line]) -> np.ndarray:
    """Each line's F0 in semitones and energy in dB, in 20 slices each, less its speaker's mean."""
    rows, step = [], round(STEP * RATE)
    for path, own in groupby(lines, lambda line: line.audio):
        samples = soxr.resample(read_audio(path).astype(np.float32), SAMPLE_RATE, RATE)
        for line in own:
            clip = samples[round(line.start * RATE) : round(line.end * RATE)]
            steps = np.arange(max(len(clip) // step, SLICES))
            clip = np.resize(clip, len(steps) * step + step)
            pitch, clarity = autocorrelation(clip, np.arange(len(steps) + 2) * step)
            voiced = clarity >= min(CLEAR, clarity.max())
            tones = np.interp(steps, steps[voiced], 12 * np.log2(pitch[voiced]))
            energy = 10 * np.log10(clip.reshape(-1, step).var(axis=1) + 1)
            rows.append([[part.mean() for part in np.array_split(x, SLICES)] for x in (tones, energy)])
    values, speakers = np.array(rows), np.array([line.speaker for line in lines])
    for speaker in set(speakers):
        values[speakers == speaker] -= values[speakers == speaker].mean(axis=(0, 2), keepdims=True)
    return values.reshape(len(lines), -1)


def gmm(values: np.ndarray, targets: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """Posteriors under three diagonal Gaussians a class."""
    mixtures = [
        GaussianMixture(3, covariance_type="diag", reg_covar=0.5, random_state=SEED).fit(values[targets == c])
        for c in range(len(FIRST_FOUR))
    ]
    return softmax(np.column_stack([mixture.score_samples(unseen) for mixture in mixtures]))


def mlp(values: np.ndarray, targets: np.ndarray, unseen: np.ndarray, hidden: int) -> np.ndarray:
    """Posteriors of an MLP with one hidden layer, trained on a sample in which all classes are as common."""
    drawn = np.random.default_rng(SEED).choice(len(targets), 3000, p=balanced(targets) / len(targets))
    network = MLPClassifier((hidden,), "logistic", solver="lbfgs", alpha=10, random_state=SEED)
    return make_pipeline(StandardScaler(), network).fit(values[drawn], targets[drawn]).predict_proba(unseen)


def compare(corpus: Path) -> tuple[np.ndarray, dict[str, np.ndarray], float]:
    """The reference classes, each system's predictions, and the mean weight that the words were given."""
    lines, speakers = [bare(line) for line in read_corpus(corpus)], voices(corpus)
    texts, values = np.array([line.text for line in lines]), slices(lines)
    targets = np.array([FIRST_FOUR.index(line.label) for line in lines])

    def both(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        of_words = unigram(texts[train], targets[train], texts[test])
        return np.stack([of_words, gmm(values[train], targets[train], values[test])], axis=1)

    predicted, weights = defaultdict(lambda: np.zeros(len(lines), int)), []
    for train, test in folds(speakers):
        held_out = np.zeros((len(train), 2, len(FIRST_FOUR)))
        for seen, unseen in folds(speakers[train], 4):
            held_out[unseen] = both(train[seen], train[unseen])
        weight = max(
            np.linspace(1, 0, 101),
            key=lambda w: balanced(targets[train]) @ (([w, 1 - w] @ held_out).argmax(1) == targets[train]),
        )
        weights.append(weight)
        pair = both(train, test)
        scores = [
            pair[:, 0],
            pair[:, 1],
            mlp(values[train], targets[train], values[test], 18),
            pair.max(axis=1),
            pair.min(axis=1),
            np.median(pair, axis=1),
            pair.prod(axis=1),
            [weight, 1 - weight] @ pair,
            mlp(held_out.reshape(len(train), -1), targets[train], pair.reshape(len(test), -1), 12),
            mlp(held_out[:, 0], targets[train], pair[:, 0], 12),
        ]
        for name, found in zip(PAPER, scores, strict=True):
            predicted[name][test] = found.argmax(axis=1)
    return targets, predicted, float(np.mean(weights))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+", help="speech with the paper's four labels")
    warnings.simplefilter("ignore", ConvergenceWarning)
    results = {corpus.parent.name: compare(corpus) for corpus in parser.parse_args().corpora}
    accuracy = [[name, str(figure)] for name, figure in PAPER.items()]
    right = [[name, figure] for name, (_, _, figure) in WHO_IS_RIGHT.items()]
    for targets, predicted, _ in results.values():
        for row, found in zip(accuracy, predicted.values(), strict=True):
            row += [percent(np.mean(found == targets)), percent(balanced_accuracy_score(targets, found))]
        words, prosody = (predicted[name] == targets for name in [*PAPER][:2])
        for row, (by_words, by_prosody, _) in zip(right, WHO_IS_RIGHT.values(), strict=True):
            row.append(percent(np.mean((words == by_words) & (prosody == by_prosody))))
    columns = [f"{name}: {kind}" for name in results for kind in ("acts", "class mean")]
    print(Table("", ["Accuracy %", "Paper", *columns], accuracy).markdown())
    print(Table("", ["Right, % of acts", "Paper", *results], right).markdown())
    print("Mean weight on the words:", ", ".join(f"{name} {r[2]:.2f}" for name, r in results.items()))


if __name__ == "__main__":
    main()
