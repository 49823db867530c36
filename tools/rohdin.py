"""Repeats Rohdin & Shinoda's speaker adaptation on MRDA, then adapts models that never saw the speaker.

    python -m tools.rohdin ../shared/data/mrda --plot docs/adaptation.svg

The All-train model and each speaker's SI model are kept in `--cache`; empty it to fit them again.
"""

import argparse
import hashlib
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from dastream.adaptation.posterior import Posterior
from dastream.corpus.lines import Line, bare
from dastream.corpus.reader import read_corpus
from dastream.evaluation.charts import Axis, axis_over, line_chart
from dastream.evaluation.measures import Outcome, class_scores, der, sign_test
from dastream.evaluation.tables import Table, percent, print_tables
from dastream.storage import replacing
from dastream.terminal import progress
from tools.rohdin_chain import ActLikelihood, Scored, adapted, collapse, decode, excerpt

LABELS = ("unclassified", "statement", "question", "backchannel", "floor", "disruption")
PAPER = {
    "SI": (22.6, 75.1, 8.2, 53.4, 30.2, 26.1, 50.0),
    "All-train": (22.2, 76.3, 8.2, 50.0, 29.9, 25.4, 49.2),
    "MAP": (22.0, 77.5, 8.2, 49.5, 29.7, 24.8, 48.8),
}
BASE_SIGMA = math.sqrt(1 / 2)
CONVERGED = 0.2
"""Nats gained in ten steps, of some 18,000: CRFsuite's own rule for stopping."""
SIZES = (10, 50, 200, 1000)
SAMPLES = 5


class ByGroup(NamedTuple):
    """1/σ² for each group of features."""

    words: int
    """Unigrams and bigrams."""
    trigrams: int
    rest: int
    """The boundary indicator, the bias and the transitions."""

    def sigmas(self, groups: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, float]:
        precisions = np.array([self.words, self.words, self.trigrams, self.rest, self.rest, self.rest])
        return precisions[groups] ** -0.5, self.rest**-0.5

    def __str__(self) -> str:
        return ", ".join(f"1/{n}" for n in (self if len(set(self)) > 1 else self[:1]))


class ByCount(NamedTuple):
    """1/σ² = rare × √(1 + n / common), for a feature that the base model met n times.

    The base model knows a common feature's weight well, and an error in it would touch many acts.
    """

    rare: int
    common: int

    def sigmas(self, groups: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, float]:
        return (self.rare * np.sqrt(1 + counts / self.common)) ** -0.5, 15**-0.5

    def __str__(self) -> str:
        return f"1/{self.rare} ÷ √(1 + n/{self.common})"


Prior = ByGroup | ByCount
SHARED = [ByGroup(n, n, n) for n in (4, 8, 15, 30, 60, 120, 240)]
GRIDS: dict[str, Sequence[Prior]] = {
    "MAP": SHARED,
    "SI + MAP": SHARED,
    "SI + MAP by group": list(itertools.starmap(ByGroup, itertools.product((15, 30), (4, 8, 15), (4, 30)))),
    "SI + MAP by count": list(itertools.starmap(ByCount, itertools.product((4, 8, 15), (10, 100, 1000)))),
}
CURVES = ("SI + MAP by count", "SI + MAP")


class Speaker(NamedTuple):
    """One speaker's rows among the acts."""

    name: str
    taught: np.ndarray
    tested: np.ndarray


Models = dict[str, Scored]
"""For each speaker, a model's scores of their taught rows and then their tested ones."""


class Experiment:
    """Predictions are arrays over the tested acts: those of dev and test whose speaker is also in train."""

    def __init__(self, splits: Sequence[Sequence[Line]], cache: Path) -> None:
        lines = [line for split in splits for line in split]
        self.acts = acts = collapse(lines, LABELS)
        split = np.repeat(range(3), list(map(len, splits)))[acts.lines]
        names = np.array([line.speaker for line in lines])[acts.lines]
        self.train = np.flatnonzero(split == 0)
        self.speakers = [
            Speaker(str(name), *(np.flatnonzero((names == name) & part) for part in (split == 0, split > 0)))
            for name in np.intersect1d(names[split == 0], names[split > 0])
        ]
        tested = np.concatenate([speaker.tested for speaker in self.speakers])
        self.right, self.in_test = acts.labels[tested], split[tested] == 2
        self._cache = (
            cache / hashlib.sha256(acts.features.indices.tobytes() + acts.labels.tobytes()).hexdigest()[:12]
        )

    def all_train(self) -> Models:
        weights, _, transitions = self._posterior.difference(self._all_train_point)
        return {s.name: Scored(self._rows(s) @ weights, transitions) for s in self.speakers}

    def speaker_independent(self) -> Models:
        """Each model starts from All-train and converges without its speaker."""
        start = self._all_train_point

        def fit(speaker: Speaker) -> np.ndarray:
            self._posterior.likelihood = self._likelihood(~np.isin(self.train, speaker.taught))
            point = self._posterior.maximum(start, CONVERGED, iterations=2000)
            weights, _, transitions = self._posterior.difference(point)
            return np.concatenate([transitions.reshape(-1, len(LABELS)), self._rows(speaker) @ weights])

        models = {}
        for speaker in progress(self.speakers, "SI models", len(self.speakers)):
            transitions, scores = np.split(self._cached(speaker.name, fit, speaker), [2 * len(LABELS)])
            models[speaker.name] = Scored(scores, transitions.reshape(len(LABELS), -1))
        return models

    def predict(
        self, models: Models, prior: Prior | None = None, size: int | None = None, seed: int = 0
    ) -> np.ndarray:
        """With a prior, each speaker's model is first adapted to `size` of their training acts, or to all."""
        random, labels = np.random.default_rng(seed), []
        for speaker in self.speakers:
            (scores, transitions), count = models[speaker.name], len(speaker.taught)
            model = Scored(scores[count:], transitions)
            if prior:
                chosen = _sample(count, size or count, random)
                base = excerpt(self.acts, speaker.taught, Scored(scores[:count], transitions), chosen)
                sigmas = partial(self._sigmas, prior, speaker)
                change = adapted(self.acts, speaker.taught[chosen], base, speaker.tested, sigmas)
                model = Scored(model.scores + change.scores, transitions + change.transitions)
            labels.append(decode(self.acts, speaker.tested, model))
        return np.concatenate(labels)

    def tuned(self, predictions: dict[Prior, np.ndarray]) -> tuple[Prior, Prior]:
        """The prior for dev, which does best on test, and the one for test, which does best on dev."""
        for_dev, for_test = (
            min(predictions, key=lambda prior: np.sum((predictions[prior] != self.right)[other]))
            for other in (self.in_test, ~self.in_test)
        )
        return for_dev, for_test

    def joined(self, predictions: dict[Prior, np.ndarray], priors: tuple[Prior, Prior]) -> np.ndarray:
        return np.where(self.in_test, predictions[priors[1]], predictions[priors[0]])

    def outcomes(self, predicted: np.ndarray) -> list[Outcome]:
        return [
            Outcome(LABELS[right], LABELS[label]) for right, label in zip(self.right, predicted, strict=True)
        ]

    def _sigmas(self, prior: Prior, speaker: Speaker, used: np.ndarray) -> tuple[np.ndarray, float]:
        others = self._counts[used] - self._count(speaker.taught)[used]
        return prior.sigmas(self.acts.groups[used], others)

    def _count(self, rows: np.ndarray) -> np.ndarray:
        """Each feature's sum of squares, which is its count unless it repeats within acts."""
        part = self.acts.features[rows]
        return np.bincount(part.indices, part.data**2, part.shape[1])

    @cached_property
    def _counts(self) -> np.ndarray:
        return self._count(self.train)

    @cached_property
    def _posterior(self) -> Posterior:
        sigmas = np.full(len(self.acts.groups), BASE_SIGMA)
        return Posterior(self._likelihood(slice(None)), self.acts.features[self.train], sigmas, BASE_SIGMA)

    @cached_property
    def _all_train_point(self) -> np.ndarray:
        return self._cached("all-train", self._posterior.maximum, None, CONVERGED, 2000)

    def _likelihood(self, counted: np.ndarray | slice) -> ActLikelihood:
        nothing = Scored(np.zeros((len(self.train), len(LABELS))), np.zeros((len(LABELS), 2 * len(LABELS))))
        return ActLikelihood(self.acts, self.train, nothing, counted)

    def _rows(self, speaker: Speaker) -> np.ndarray:
        return self.acts.features[np.concatenate([speaker.taught, speaker.tested])]

    def _cached(self, name: str, compute: Callable[..., np.ndarray], *arguments: object) -> np.ndarray:
        path = self._cache / f"{name}.npy"
        if not path.exists():
            result = compute(*arguments)
            with replacing(path) as file:
                np.save(file, result)
        return np.load(path)


def _sample(count: int, size: int, random: np.random.Generator) -> np.ndarray:
    """Indices of `size` acts, or of all, in stretches of ten from random places."""
    stretches = random.permutation(math.ceil(count / 10))
    indices = (10 * stretches[:, None] + np.arange(10)).ravel()
    return np.sort(indices[indices < count][:size])


def report(experiment: Experiment, plot: Path | None) -> Iterator[Table]:
    """The tables, each as soon as it is known."""
    everyone, strangers = experiment.all_train(), experiment.speaker_independent()
    results = {"SI": experiment.predict(strangers), "All-train": experiment.predict(everyone)}
    chosen = {}
    for name, grid in GRIDS.items():
        models = everyone if name == "MAP" else strangers
        predictions = {prior: experiment.predict(models, prior) for prior in progress(grid, name, len(grid))}
        chosen[name] = experiment.tuned(predictions)
        results[name] = experiment.joined(predictions, chosen[name])
    outcomes = {name: experiment.outcomes(predicted) for name, predicted in results.items()}

    rows = []
    for name, found in outcomes.items():
        classes = class_scores(found)
        wrong = results[name] != experiment.right
        halves = [percent(wrong[half].mean(), 2) for half in (~experiment.in_test, experiment.in_test)]
        rows.append(
            [name, percent(der(found), 2), *(percent(classes[label].der) for label in LABELS), *halves]
        )
        rows += [[f"{name}, the paper", *map(str, PAPER[name]), "", ""]] if name in PAPER else []
    title = f"DER % of {len(experiment.right):,} acts by {len(experiment.speakers)} speakers"
    yield Table(title, ["Model", "all", *LABELS, "dev", "test"], rows)

    rows = []
    for name, priors in chosen.items():
        start = "All-train" if name == "MAP" else "SI"
        test = sign_test(outcomes[name], outcomes[start])
        rows.append(
            [f"{name} against {start}", *map(str, (*priors, test.better, test.worse)), f"{test.p:.2g}"]
        )
    rows.insert(1, ["MAP against All-train, the paper", "1/60 and 1/195", "", "", "", "0.026"])
    yield Table("σ² and sign tests", ["", "σ² for dev", "σ² for test", "better", "worse", "p"], rows)

    yield learning_curve(experiment, strangers, chosen, results, plot)


def learning_curve(
    experiment: Experiment,
    models: Models,
    chosen: dict[str, tuple[Prior, Prior]],
    results: dict[str, np.ndarray],
    plot: Path | None,
) -> Table:
    """DER by the number of acts that an SI model is adapted to, under the priors chosen for all acts."""

    def error(predicted: np.ndarray) -> float:
        return 100 * float(np.mean(predicted != experiment.right))

    def sampled(priors: tuple[Prior, Prior], size: int, seed: int) -> float:
        return error(
            experiment.joined({p: experiment.predict(models, p, size, seed) for p in set(priors)}, priors)
        )

    sizes, curves = ["0", *(f"{size:,}" for size in SIZES), "all"], {}
    for name in CURVES:
        samples = [
            [sampled(chosen[name], n, seed) for seed in range(SAMPLES)]
            for n in progress(SIZES, name, len(SIZES))
        ]
        curves[name] = [[error(results["SI"])], *samples, [error(results[name])]]
    if plot:
        series = {name: list(enumerate(map(fmean, curve))) for name, curve in curves.items()}
        series["SI"] = [(place, error(results["SI"])) for place in (0, len(sizes) - 1)]
        x = Axis("Labelled acts of the speaker", dict(enumerate(sizes)))
        y = axis_over("DER %", [level for points in series.values() for _, level in points])
        plot.write_text(
            line_chart("Adapting a model that never saw the speaker", x, y, series) + "\n", "utf-8"
        )
    rows = [
        [name, *(f"{fmean(e):.2f}" + f" ({min(e):.2f}–{max(e):.2f})" * (len(e) > 1) for e in curve)]
        for name, curve in curves.items()
    ]
    return Table(f"DER % by acts adapted to: mean and range of {SAMPLES} samples", ["Model", *sizes], rows)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "mrda", type=Path, help="the folder with train.jsonl.gz, dev.jsonl.gz and test.jsonl.gz"
    )
    parser.add_argument("--cache", type=Path, default=Path("build/rohdin"))
    parser.add_argument("--plot", type=Path, help="write the learning curve as SVG")
    args = parser.parse_args(argv)
    splits = [
        list(map(bare, read_corpus(args.mrda / f"{name}.jsonl.gz"))) for name in ("train", "dev", "test")
    ]
    for table in report(Experiment(splits, args.cache), args.plot):
        print_tables([table])


if __name__ == "__main__":
    main()
