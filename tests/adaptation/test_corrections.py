import pytest

from dastream.adaptation import corrections
from dastream.adaptation.corrections import Corrections
from dastream.corpus.reader import read_corpus
from dastream.corpus.writer import write_corpus
from dastream.errors import DastreamError
from dastream.tagging.conversation import Conversation
from dastream.tagging.model import Model
from dastream.words import split
from tests.support.labelled import dastream, sentences, small_model

SITE = "site:hall"


def say(model, profile, text, prompt=None):
    """The labels of a turn, and its last act as an example."""
    conversation = Conversation(model, site="hall", dialog="d", wait=0.5, stamp=str)
    conversation.use_profile("visitor", profile)
    if prompt:
        conversation.prompt(prompt)
    acts = conversation.hear("visitor", split(text), final=True, ends_turn=True)[-1].acts
    return [act.label for act in acts], conversation.example(acts[-1].id)


def correct(store, act, text, label, prompt=None, model=None):
    return store.correct(SITE, act, label, say(model or small_model(), None, text, prompt)[1])


@pytest.mark.parametrize(
    ("text", "label"), [("i need a receipt", "order"), ("cheers", "goodbye"), ("thank you", "greeting")]
)
def test_a_correction_puts_its_sentence_right_and_leaves_others_alone(text, label):
    model = Model.load("kiosk-en")
    others = ["i need to be there by noon", "is there a receipt", "print a receipt", "thanks", "yes", "hello"]
    profile = correct(Corrections(model), "a1", text, label, model=model)
    assert say(model, profile, text)[0] == [label]
    assert [say(model, profile, other)[0] for other in others] == [
        say(model, None, other)[0] for other in others
    ]


def test_the_later_of_two_conflicting_corrections_counts():
    store = Corrections(small_model())
    correct(store, "a1", "linz is fine", "order")
    correct(store, "a2", "linz is fine", "order")
    assert say(small_model(), correct(store, "a3", "linz is fine", "yes"), "linz is fine")[0] == ["yes"]


def test_one_word_can_be_corrected_differently_in_two_contexts():
    store, asked, told = Corrections(small_model()), "is it far to linz", "linz is fine"
    correct(store, "a1", "okay", "yes", asked)
    profile = correct(store, "a2", "okay", "order", told)
    assert [say(small_model(), profile, "okay", prompt)[0] for prompt in (asked, told)] == [
        ["yes"],
        ["order"],
    ]


def test_corrections_survive_a_restart_and_an_upgrade_and_can_be_undone(tmp_path):
    folder, newer = tmp_path / "profiles", small_model(1.0)
    correct(Corrections(small_model(), folder), "a1", "linz is fine", "yes")
    correct(Corrections(small_model(), folder), "a2", "show me graz", "question")
    store = Corrections(newer, folder)
    assert say(newer, store.profiles[SITE], "linz is fine")[0] == ["yes"]
    profile = store.correct(SITE, "a1", None)
    assert [say(newer, profile, text)[0] for text in ("linz is fine", "show me graz")] == [
        ["statement"],
        ["question"],
    ]
    assert store.correct(SITE, "a2", None) is None
    assert Corrections(newer, folder).profiles == {}


def test_the_command_exports_undoes_and_adapts_without_losing_corrections(tmp_path):
    small_model().save(tmp_path / "small.npz")
    write_corpus(tmp_path / "own.jsonl", sentences(["rome"]))
    options, store = (
        ("--model", tmp_path / "small.npz", "--out", tmp_path),
        Corrections(small_model(), tmp_path),
    )
    correct(store, "a1", "Linz is fine.", "yes")
    correct(store, "a2", "okay", "yes")
    assert dastream("adapt", tmp_path / "own.jsonl", "--site", "hall", *options) == 0
    assert dastream("adapt", "--undo", "a2", *options) == 0
    assert dastream("adapt", "--undo", "a2", *options) == 1
    correct(store, "a3", "show me graz", "question")
    assert dastream("adapt", "--export", tmp_path / "out.jsonl", *options) == 0
    exported = [(line.text, line.label) for line in read_corpus(tmp_path / "out.jsonl")]
    assert exported == [("Linz is fine.", "yes"), ("show me graz", "question")]


def test_a_refused_correction_changes_nothing(monkeypatch):
    monkeypatch.setattr(corrections, "MAX_CORRECTIONS", 1)
    store = Corrections(small_model())
    profile = correct(store, "a1", "okay", "yes")
    for act, label, problem in [
        ("a2", None, "no correction"),
        ("a1", "nod", "unknown label"),
        ("a2", "yes", "limit"),
    ]:
        with pytest.raises(DastreamError, match=problem):
            correct(store, act, "okay", label)
    assert store.profiles == {SITE: profile}
