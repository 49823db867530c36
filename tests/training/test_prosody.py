import numpy as np
import pytest
from msgspec.structs import replace

from dastream.corpus.lines import Line
from dastream.errors import DastreamError
from dastream.prosody.habit import Habit
from dastream.prosody.listener import Listener
from dastream.training.prosody import fit_fusion, train_fusion
from dastream.training.prosody_networks import average, fit_mlp
from dastream.training.prosody_takes import OWN, RISING, hear
from tests.support.voices import melodies

LABELS = ("calm", "doubt", "rare")


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    shapes = {"calm": [1, 1, 0.7], "doubt": [1, 1, 1.5]}
    return melodies(tmp_path_factory.mktemp("speech"), shapes, speakers=2, each=10)


@pytest.fixture(scope="module")
def takes(lines):
    return hear(lines, 0)


def fit(takes, lines, deaf=False):
    return fit_fusion(takes, lines, np.full((len(lines), 3), 1 / 3), LABELS, 0, (), deaf)


def labelled(fusion, takes):
    listener = Listener(fusion, LABELS)
    return [
        LABELS[listener.fuse(row, np.array([0.5, 0.5, 0]), Habit(), False).scores.argmax()]
        for row in takes.features
    ]


def test_one_speakers_own_labels_are_learnt_for_another_in_every_condition(lines, takes):
    seen, unseen = takes.where(takes.line < 20), takes.where((takes.line >= 20) & (takes.ending == OWN))
    assert set(unseen.condition) == {0, 1, 2}
    right = np.equal(labelled(fit(seen, lines), unseen), [lines[index].label for index in unseen.line])
    assert right.mean() > 0.9


def test_a_label_that_only_one_speaker_uses_is_still_learnt(lines, takes):
    kept = [index for index, line in enumerate(lines) if line.label == "calm" or line.speaker == "s0"]
    unseen = takes.where(~np.isin(takes.line, kept) & (takes.ending == OWN))
    found = labelled(fit(takes.where(np.isin(takes.line, kept)), lines), unseen)
    assert found.count("doubt") > 0.8 * len(found)


def test_the_deaf_control_says_the_same_whatever_it_hears(lines, takes):
    assert len(set(labelled(fit(takes, lines, deaf=True), takes))) == 1


def test_a_rare_label_is_no_class_of_its_own(lines, takes):
    relabelled = [replace(lines[0], label="rare"), *lines[1:]]
    assert sorted(fit(takes, relabelled).meta["classes"]) == ["calm", "doubt"]


def test_training_is_repeatable_and_skips_lines_without_audio_times_or_label(lines, takes):
    extra = [Line("typed", label="calm"), replace(lines[0], label=None), Line("a", label="calm", audio="a")]
    posteriors = np.full((len(lines) + 3, 3), 1 / 3)
    first, second = train_fusion(lines + extra, posteriors, LABELS).arrays(), fit(takes, lines).arrays()
    assert all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("count", [0, 2])
def test_too_little_speech_is_refused(lines, count):
    with pytest.raises(DastreamError, match="two labels with 10 acts each"):
        train_fusion(lines[:count], np.full((count, 3), 1 / 3), LABELS)


def test_the_mlp_learns_what_no_line_separates_and_members_average():
    rng = np.random.default_rng(0)
    inputs = rng.normal(5, 3, (300, 2))
    targets = ((inputs[:, 0] > 5) ^ (inputs[:, 1] > 5)).astype(int)
    members = [fit_mlp(inputs, np.zeros((300, 2)), targets, np.ones(300), 8, 0.1, rng) for _ in range(2)]
    assert average(members)(inputs) == pytest.approx((members[0](inputs) + members[1](inputs)) / 2)
    assert np.mean(average(members)(inputs).argmax(axis=1) == targets) > 0.95


@pytest.mark.parametrize("question", ["doubt", "calm"])
def test_made_up_rises_do_not_override_a_language_whose_questions_fall(lines, takes, question):
    fusion = fit_fusion(takes, lines, np.full((len(lines), 3), 1 / 3), LABELS, 0, [question])
    rises = takes.where(takes.ending == RISING)
    assert np.mean(np.equal(labelled(fusion, rises), "doubt")) > 0.8
