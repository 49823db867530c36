import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream import storage
from dastream.adaptation.folder import load_profiles, path_of
from dastream.corpus.lines import Line
from dastream.corpus.writer import write_corpus
from dastream.errors import DastreamError
from dastream.offline import tag_lines
from dastream.tagging.model import Model
from tests.support.labelled import dastream, sentences, small_model

HABIT = (
    [Line("okay", speaker="anna", label="yes")] * 60
    + sentences(["rome"], "anna")[:9]
    + sentences(["rome"], "ben")
)


@pytest.fixture
def adapt(tmp_path):
    small_model().save(tmp_path / "small.npz")

    def run(lines, *options, model=tmp_path / "small.npz"):
        write_corpus(tmp_path / "own.jsonl", lines)
        return dastream(
            "adapt", tmp_path / "own.jsonl", "--model", model, "--out", tmp_path / "profiles", *options
        )

    return run


def labels(model, profile, *texts):
    lines = [Line(text, dialog=text) for text in texts]
    return [act.label for act in tag_lines(lines, model, profiles={"": profile})]


def test_a_speakers_habit_is_learned_for_that_speaker_alone(adapt, tmp_path):
    assert adapt(HABIT) == 0
    profiles = load_profiles(tmp_path / "profiles", small_model())
    assert labels(small_model(), profiles["anna"], "okay", "show me linz") == ["yes", "order"]
    assert labels(small_model(), profiles["ben"], "okay") == ["backchannel"]


def test_a_sites_profile_serves_speakers_who_have_none(adapt, tmp_path, capsys):
    assert adapt(HABIT, "--site", "hall", "--speaker", "anna") == 0
    write_corpus(tmp_path / "test.jsonl", [Line("okay", speaker="stranger", label="yes")])
    options = "--model", tmp_path / "small.npz", "--profiles", tmp_path / "profiles", "--json"
    capsys.readouterr()
    assert dastream("evaluate", tmp_path / "test.jsonl", *options, "--against", tmp_path / "small.npz") == 0
    assert json.loads(capsys.readouterr().out)["sign_test"]["better"] == 1


def test_only_the_groups_with_a_sigma_move(adapt, tmp_path):
    assert adapt(HABIT, "--sigma", "0", "--sigma", "affixes=1") == 0
    difference = load_profiles(tmp_path / "profiles", small_model())["anna"].difference
    assert {cue[0] for cue in difference.cues} == {"a"}
    assert not difference.transitions.any()


def test_an_encoder_model_adapts_through_its_output_layer(adapt, tmp_path):
    model = Model.load("kiosk-en")
    assert labels(model, None, "right") != ["goodbye"]
    assert adapt([Line("right", label="goodbye")] * 100, model="kiosk-en") == 0
    profile = load_profiles(tmp_path / "profiles", model)[""]
    assert profile.difference.dense.any()
    assert labels(model, profile, "right", "where is the station") == ["goodbye", "other_question"]


def test_a_profile_is_refitted_for_another_model_and_keeps_examples_that_it_cannot_use(
    adapt, tmp_path, caplog
):
    adapt(HABIT)
    folder, before = tmp_path / "profiles", (tmp_path / "profiles" / "anna.profile.npz").read_bytes()
    newer = dataclasses.replace(small_model(1.0), labels=("fact", *small_model().labels[1:]))
    assert labels(newer, load_profiles(folder, newer)["anna"], "okay") == ["yes"]
    assert "lacks: ['statement']" in caplog.text
    newer.save(tmp_path / "newer.npz")
    assert dastream("adapt", "--refit", "--model", tmp_path / "newer.npz", "--out", folder) == 0
    assert (folder / "anna.profile.npz").read_bytes() != before
    assert dastream("adapt", "--refit", "--model", tmp_path / "small.npz", "--out", folder) == 0
    assert (folder / "anna.profile.npz").read_bytes() == before


def test_a_failed_or_interrupted_run_leaves_the_profiles_as_they_were(adapt, tmp_path, monkeypatch, capsys):
    def files():
        return {path.name: path.read_bytes() for path in (tmp_path / "profiles").iterdir()}

    def interrupt(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    adapt(HABIT)
    before = files()
    assert adapt([*HABIT[:2], Line("hm", speaker="anna", label="nod")]) == 1
    assert "own.jsonl, line 3: unknown label 'nod'" in capsys.readouterr().err
    monkeypatch.setattr(np, "savez_compressed", interrupt)
    assert adapt(HABIT[:2]) == 130
    assert files() == before


def test_a_damaged_newer_or_renamed_profile_is_refused(adapt, tmp_path):
    adapt(HABIT, "--speaker", "ben")
    path = (tmp_path / "profiles" / "ben.profile.npz").rename(tmp_path / "profiles" / "cleo.profile.npz")
    for spoil, problem in [
        (lambda: None, "the profile of 'ben'"),
        (lambda: path.write_bytes(path.read_bytes()[:-99]), "damaged"),
        (lambda: storage.write(path, "profile", 99, {}, {}), "newer"),
    ]:
        spoil()
        with pytest.raises(DastreamError, match=problem):
            load_profiles(path.parent, small_model())


@given(st.sets(st.text() | st.sampled_from(["anna", "Anna", "../anna", ".", "", "a" * 999]), max_size=8))
def test_any_names_get_files_of_their_own_inside_the_folder(tmp_path_factory, names):
    folder = tmp_path_factory.getbasetemp()
    paths = [path_of(folder, name) for name in names]
    assert all(path.parent == folder and path.name[0] not in ".-" and len(path.name) < 100 for path in paths)
    assert len({path.name.lower() for path in paths}) == len(names)
