"""Measures what prosody adds to a model's words, through the same path as `dastream tag`.

    python -m tools.prosody_figures kiosk-en --acted ../shared/data/acted-english/train.jsonl.gz \\
        --calls ../shared/data/booking-calls/test.jsonl ../shared/data/bank-call/acts.jsonl

For acted speech, prosody is trained afresh without each fold's speakers; the model's words must not have been
trained on it. Calls are heard by the model's own prosody, as recorded and in pink noise.
"""

import argparse
import dataclasses
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from msgspec.structs import replace

from dastream.audio.files import read_audio
from dastream.audio.resample import FULL_SCALE, to_int16
from dastream.corpus.lines import Line, bare
from dastream.corpus.reader import read_corpus
from dastream.evaluation.measures import FIRST_FOUR, Outcome, class_scores, sign_test
from dastream.evaluation.tables import Table, percent
from dastream.evaluation.trial import run_trial
from dastream.inputs import SAMPLE_RATE
from dastream.tagging.model import Model
from dastream.training.prosody import fit_fusion, word_scores
from dastream.training.prosody_noise import noise, noise_level
from dastream.training.prosody_takes import hear
from tools.kral import folds, unigram, voices

SNR = 10
SEED = 0
CONTROL, FUSED = "Combiner without prosody", "Combiner with prosody"


def outcomes(lines: Sequence[Line], model: Model, prosody: bool, given: bool) -> list[Outcome]:
    four = all(line.label in (None, *FIRST_FOUR) for line in lines)
    return run_trial(lines, model, given_segments=given, prosody=prosody, four_labels=four).outcomes


def errors(found: Sequence[Outcome]) -> int:
    return sum(outcome.predicted != outcome.reference for outcome in found)


def acted(corpus: Path, model: Model, given: bool) -> str:
    lines = read_corpus(corpus)
    takes, scores = hear(lines, SEED), word_scores(model, lines)
    texts = np.array([bare(line).text for line in lines])
    targets = np.array([FIRST_FOUR.index(line.label) for line in lines])
    systems: dict[str, list[Outcome]] = defaultdict(list)
    for train, test in folds(voices(corpus)):
        for name, equal in ("Unigram, equal priors", True), ("Unigram, the corpus's priors", False):
            best = unigram(texts[train], targets[train], texts[test], equal).argmax(axis=1)
            systems[name] += [
                Outcome(FIRST_FOUR[a], FIRST_FOUR[b]) for a, b in zip(targets[test], best, strict=True)
            ]
        unseen, seen = [lines[index] for index in test], takes.where(np.isin(takes.line, train))
        systems["Words alone"] += outcomes(unseen, model, False, given)
        for name in CONTROL, FUSED:
            fusion = fit_fusion(seen, lines, scores, model.labels, SEED, model.questions, name == CONTROL)
            systems[name] += outcomes(unseen, dataclasses.replace(model, fusion=fusion), True, given)
    rows = [
        [
            name,
            str(errors(found)),
            percent(errors(found) / len(found)),
            percent(class_scores(found)["yes_no_question"].f1),
            "–" if name == FUSED else percent(1 - errors(systems[FUSED]) / errors(found)),
            "–" if name == FUSED else f"{sign_test(systems[FUSED], found).p:.1g}",
        ]
        for name, found in systems.items()
    ]
    header = [corpus.parent.name, "Errors", "%", "Yes/no question F1", "% fewer errors with prosody", "p"]
    return Table("", header, rows).markdown()


def in_noise(lines: Sequence[Line], folder: Path) -> list[Line]:
    """The lines with copies of their recordings, in which noise lies `SNR` below the lines' own level."""
    rng, copies = np.random.default_rng(SEED), {}
    for number, path in enumerate(dict.fromkeys(line.audio for line in lines)):
        samples = read_audio(path) / FULL_SCALE
        level = noise_level(samples, [(line.start, line.end) for line in lines if line.audio == path], SNR)
        copies[path] = str(folder / f"{number}.wav")
        soundfile.write(
            copies[path], to_int16(samples + level * noise(len(samples), "pink", rng)), SAMPLE_RATE
        )
    return [replace(line, audio=copies[line.audio]) for line in lines]


def calls(corpora: Sequence[Path], model: Model, given: bool) -> str:
    rows = []
    for corpus in corpora:
        lines = read_corpus(corpus)
        with tempfile.TemporaryDirectory() as folder:
            heard = [(lines, False), (lines, True), (in_noise(lines, Path(folder)), True)]
            found = [outcomes(version, model, prosody, given) for version, prosody in heard]
        rows.append([corpus.parent.name, str(len(found[0])), *(str(errors(each)) for each in found)])
    header = ["Wrong labels", "Acts", "Words alone", "With prosody", f"With prosody, {SNR} dB SNR"]
    return Table("", header, rows).markdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", help="a shipped model's name, or a path")
    parser.add_argument("--acted", type=Path, help="speech to retrain and test on, in folds by speaker")
    parser.add_argument("--calls", type=Path, nargs="+", help="speech to test the model's own prosody on")
    parser.add_argument("--given-segments", action="store_true", help="else a line counts by its last act")
    arguments = parser.parse_args()
    model = Model.load(arguments.model)
    if arguments.calls and model.fusion is None:
        parser.error(f"{arguments.model} has no prosody to test on calls")
    if arguments.acted:
        print(acted(arguments.acted, model, arguments.given_segments))
    if arguments.calls:
        print(calls(arguments.calls, model, arguments.given_segments))


if __name__ == "__main__":
    main()
