from dataclasses import replace

import numpy as np
import pytest

from dastream.corpus.lines import Line
from dastream.corpus.writer import write_corpus
from dastream.offline import tag_lines
from dastream.tagging.model import Calibration, Model
from dastream.training import pipeline
from dastream.training.calibration import best_for_found, best_temperature, tempered
from dastream.training.recipe import load_recipe
from tests.support.labelled import dastream, sentences, small_model
from tests.support.voices import melodies

RECIPE = 'name = "mine"\nfolds = 3\n[[corpus]]\npath = "acts.jsonl"\n'


@pytest.fixture
def train(tmp_path):
    write_corpus(tmp_path / "acts.jsonl", sentences())

    def run(recipe=RECIPE):
        (tmp_path / "recipe.toml").write_text(recipe, "utf-8")
        return dastream("train", tmp_path / "recipe.toml", "--out", tmp_path)

    return run


def test_a_sorted_list_of_examples_teaches_labels_and_boundaries():
    acts = tag_lines([Line("is it far to rome print the ticket to rome")], small_model())
    assert [(act.text, act.label) for act in acts] == [
        ("is it far to rome", "question"),
        ("print the ticket to rome", "order"),
    ]


def test_corpora_with_label_maps_give_a_repeatable_words_only_model_and_its_card(train, tmp_path):
    write_corpus(tmp_path / "more-1.jsonl", [Line("Děkuji!", label="díky"), Line("hm", label="šum")] * 5)
    recipe = (
        RECIPE
        + '[[corpus]]\npath = "more-*.jsonl"\nlabels = {"díky" = "thanks", "šum" = ""}\ncredit = "A | B"'
    )
    assert train(recipe) == 0
    first = (tmp_path / "mine.npz").read_bytes()
    assert train(recipe) == 0
    assert (tmp_path / "mine.npz").read_bytes() == first

    model, card = Model.load(tmp_path / "mine.npz"), (tmp_path / "mine.md").read_text("utf-8")
    assert model.labels == ("backchannel", "order", "question", "statement", "thanks", "yes")
    assert (model.questions, model.fusion) == (("question",), None)
    assert [act.label for act in tag_lines([Line("děkuji")], model)] == ["thanks"]
    assert all(
        part in card for part in (model.checksum, r"more-1.jsonl | 5 | words | A \| B", "67 held-out acts")
    )


def test_a_corpus_with_audio_gives_a_model_that_hears_questions(train, tmp_path):
    lines = melodies(tmp_path, {"statement": [1, 1, 0.75], "question": [1, 1, 1.5]}, each=6)
    write_corpus(tmp_path / "acts.jsonl", lines)
    assert train() == 0
    acts = tag_lines(lines, Model.load(tmp_path / "mine.npz"), given_segments=True)
    assert (
        np.mean([act.prosody and act.label == line.label for act, line in zip(acts, lines, strict=True)])
        > 0.9
    )


def test_held_out_figures_come_from_models_that_never_saw_the_acts(train, tmp_path):
    labels = np.random.default_rng(0).choice(["a", "b"], 120).tolist()
    write_corpus(tmp_path / "acts.jsonl", [Line(f"{n}", label=label) for n, label in enumerate(labels)])
    (tmp_path / "recipe.toml").write_text(RECIPE)
    trained = pipeline.train(*load_recipe(tmp_path / "recipe.toml"))
    assert len(trained.held_out) == 120
    assert np.mean([outcome.right for outcome in trained.held_out]) < 0.7


def test_the_temperature_undoes_overconfidence():
    random = np.random.default_rng(0)
    odds = random.normal(0, 2, (3000, 3))
    right = np.array([random.choice(3, p=row) for row in tempered(odds, 1)])
    assert best_temperature(2 * odds, right) == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize(
    ("recipe", "problem"),
    [
        ("name = ", "not a valid recipe"),
        (RECIPE.replace("folds", "fold"), "unknown field `fold`"),
        (RECIPE.replace("3", "1"), "folds"),
        (RECIPE.replace("mine", "../mine"), "name"),
        (RECIPE.replace("acts", "gone"), "no corpus at"),
        (RECIPE + 'use = ["calibration"]', 'no corpus has "words"'),
        (RECIPE + "auxiliary = true", "needs an [encoder]"),
        ('features = ["pitch"]\n' + RECIPE, "unknown features"),
        ('questions = ["questoin"]\n' + RECIPE, "did you mean 'question'"),
        (RECIPE + '[encoder]\nasides = ["flor"]', "in `asides`"),
        ('labels = ["statement", "order"]\n' + RECIPE, "acts.jsonl, line 19: unknown label 'question'"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_bad_recipe_is_refused_and_the_old_model_stays(train, tmp_path, capsys, recipe, problem):
    (tmp_path / "mine.npz").write_text("old")
    assert train(recipe) == 1
    assert problem in capsys.readouterr().err
    assert (tmp_path / "mine.npz").read_text() == "old"


def test_an_interrupted_run_leaves_the_old_model_and_card(train, tmp_path, monkeypatch):
    def interrupt(file, **arrays):
        raise KeyboardInterrupt

    train()
    before = {path: path.read_bytes() for path in tmp_path.iterdir() if path.suffix != ".toml"}
    monkeypatch.setattr(np, "savez_compressed", interrupt)
    assert train("seed = 1\n" + RECIPE) == 130
    assert {path: path.read_bytes() for path in tmp_path.iterdir() if path.suffix != ".toml"} == before


def test_an_encoder_recipe_may_have_partial_labels(tmp_path):
    write_corpus(
        tmp_path / "acts.jsonl", [Line("yeah", label="a|b"), Line("hm", label="x"), Line("no", label="c")]
    )
    (tmp_path / "recipe.toml").write_text(RECIPE + 'labels = {x = "b|c"}\n[encoder]\n')
    recipe, (corpus,) = load_recipe(tmp_path / "recipe.toml")
    assert (recipe.labels, [line.label for line in corpus.lines]) == (("a", "b", "c"), ["a|b", "b|c", "c"])


def test_a_model_trained_with_given_boundaries_refuses_to_find_acts(train, tmp_path, capsys):
    assert train(RECIPE + '[crf]\nboundaries = "given"') == 0
    for command in ("tag", "evaluate"):
        arguments = command, tmp_path / "acts.jsonl", "--model", tmp_path / "mine.npz"
        assert dastream(*arguments) == 1
        assert "needs --given-segments" in capsys.readouterr().err
        assert dastream(*arguments, "--given-segments") == 0


def test_only_found_acts_get_their_own_calibration(train, tmp_path):
    assert train("calibrate_found = true\n" + RECIPE) == 0
    assert Model.load(tmp_path / "mine.npz").found
    lines, plain = [Line("is it far to rome")], small_model()
    doubtful = replace(plain, found=Calibration(plain.temperature, doubt=0.5))

    def confidence(model, given):
        (act,) = tag_lines(lines, model, given_segments=given)
        return act.confidence

    assert confidence(doubtful, given=True) == confidence(plain, given=True)
    halved = (confidence(plain, given=False) + 1 / len(plain.labels)) / 2
    assert confidence(doubtful, given=False) == pytest.approx(halved, abs=1e-3)


def test_the_doubt_is_the_share_of_labels_that_chance_decides():
    random = np.random.default_rng(0)
    odds = random.normal(0, 6, (5000, 4))
    right = np.array([random.choice(4, p=row) for row in tempered(odds, 1.5, 0.2)])
    found = best_for_found(odds, right)
    assert (found.temperature, found.doubt) == pytest.approx((1.5, 0.2), rel=0.15)
