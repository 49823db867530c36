import numpy as np
import pytest

from dastream.adaptation.fit import SIGMAS, adapt
from dastream.adaptation.likelihood import Chains
from dastream.adaptation.passages import corpus_passages
from dastream.corpus.lines import Line
from dastream.offline import tag_lines
from dastream.tagging.model import Model
from dastream.tagging.profile import Profile
from dastream.tagging.weights import Weights
from tools import rohdin
from tools.rohdin import LABELS, ByCount, ByGroup, Experiment
from tools.rohdin_chain import Scored, _by_tag, adapted, collapse


def meeting(name, speakers, acts, seed):
    """Acts whose first word shows their label, except that each speaker has a meaning of "yeah"."""
    random, lines = np.random.default_rng(seed), []
    for number in range(acts):
        speaker, label = number % speakers, random.integers(len(LABELS))
        words = [f"w{label}", *random.choice(list("abc"), random.integers(3))]
        if random.random() < 0.3:
            words, label = ["yeah"], speaker
        lines.append(Line(" ".join(words), name, f"s{speaker}", LABELS[label], number, number + 1))
    return lines


def test_a_chain_of_acts_learns_what_the_products_adaptation_learns_from_words():
    taught, tested = meeting("a", 1, 40, 0), meeting("b", 1, 1, 1)
    model = Model("blank", LABELS, Weights.zeros(12), ("words", "boundary"), wait=1e5)
    difference = adapt(model, corpus_passages(taught, model)["s0"], dict.fromkeys(SIGMAS, 0.5))
    (act,) = tag_lines(
        tested, model, given_segments=True, profiles={"s0": Profile(model.checksum, difference)}
    )

    acts, rows = collapse(taught + tested, LABELS), np.arange(41)
    blank = Scored(np.zeros((40, 6)), np.zeros((6, 12)))
    scored = adapted(acts, rows[:40], blank, rows[40:], lambda used: (np.full(len(used), 0.5), 0.5))
    marginals = Chains([1]).expect(*_by_tag(acts, rows[40:], scored)).marginals.reshape(2, 6).sum(axis=0)
    assert marginals.max() > 0.4
    assert [act.scores.get(label, 0) for label in LABELS] == pytest.approx(marginals, abs=0.02)


def test_an_si_model_knows_nothing_of_its_speaker_until_it_is_adapted(tmp_path, monkeypatch):
    grids = {"SI + MAP": [ByGroup(2, 2, 2)], "SI + MAP by count": [ByCount(1, 100), ByCount(9999, 1)]}
    monkeypatch.setattr(rohdin, "GRIDS", grids)
    monkeypatch.setattr(rohdin, "SIZES", (10,))
    splits = [
        meeting(name, 2, acts, seed) for seed, (name, acts) in enumerate([("t", 300), ("d", 60), ("e", 60)])
    ]
    results, tests, curve = rohdin.report(Experiment(splits, tmp_path), tmp_path / "curve.svg")
    errors = {name: float(overall) for name, overall, *_ in results.rows}
    assert errors["SI"] > 20 > errors["SI + MAP by count"]
    assert tests.rows[-1][1:3] == ["1/1 ÷ √(1 + n/100)"] * 2
    assert curve.header == ["Model", "0", "10", "all"]
    assert (tmp_path / "curve.svg").read_text("utf-8").count("<polyline") == 3
