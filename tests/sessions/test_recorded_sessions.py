import resource
import shutil

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from dastream.config import RecordConfig
from dastream.errors import DastreamError
from dastream.inputs import Audio, PromptStarted, SetClock, Tick, Transcript
from dastream.sessions import recorder
from dastream.sessions.layout import Header
from dastream.sessions.reader import read_session
from dastream.sessions.writer import SessionWriter
from dastream.tagging.profile import Profile
from dastream.tagging.weights import Weights
from dastream.words import Word

names = st.sampled_from(["a", "b", "nádraží"])
samples = st.binary(min_size=2, max_size=400).map(lambda raw: raw[: len(raw) // 2 * 2])
words = st.none() | st.lists(st.builds(Word, st.text(), st.floats(0, 1e9), st.floats(0, 1e9)), max_size=3)
inputs = st.one_of(
    st.builds(Audio, samples, st.booleans(), names, names),
    st.builds(Transcript, st.text(), st.booleans(), words, site=names, late=st.booleans()),
    st.builds(PromptStarted, st.text()),
    st.just(Tick()),
)


def record(folder, items, header=None, end=True, **options):
    """One input a second, each flushed."""
    with SessionWriter(folder, header or Header(), **options) as writer:
        for now, item in enumerate(items):
            writer.write(now, item)
            writer.flush()
        if end:
            writer.end(len(items))
    return list(enumerate(items))


def read(folder):
    return [list(run.inputs()) for run in read_session(folder)]


@pytest.fixture
def part(tmp_path):
    record(tmp_path, [Audio(bytes(range(200))), Transcript("hello"), Audio(bytes(range(100)))])
    return tmp_path / "000001"


@given(st.lists(inputs, max_size=12))
def test_any_inputs_come_back_exactly(tmp_path_factory, items):
    folder = tmp_path_factory.mktemp("session")
    assert [record(folder, items)] == read(folder)


def test_a_log_cut_at_any_byte_gives_the_inputs_before_the_cut(part):
    log, (whole,) = (part / "inputs.jsonl").read_bytes(), read(part)
    lengths = set()
    for size in range(len(log)):
        (part / "inputs.jsonl").write_bytes(log[:size])
        (kept,) = read(part)
        assert kept == whole[: len(kept)]
        lengths.add(len(kept))
    assert lengths == {0, 1, 2, 3}


def test_the_tracks_are_plain_sound_files_and_private(part):
    audio, rate = soundfile.read(part / "track-0.wav", dtype="int16")
    assert (audio.tobytes(), rate) == (bytes(range(200)) + bytes(range(100)), 16_000)
    assert part.stat().st_mode & 0o077 == 0


def test_each_start_of_the_service_is_a_run_of_its_own(tmp_path):
    runs = [record(tmp_path, [Transcript(str(seed))], Header(seed=seed)) for seed in (1, 2)]
    assert read(tmp_path) == runs


def test_a_run_goes_on_unbroken_across_parts(tmp_path):
    items = record(tmp_path, [Audio(bytes([number]) * 4000) for number in range(15)], max_bytes=100_000)
    assert len(list(tmp_path.iterdir())) > 3
    assert read(tmp_path) == [items]


def test_the_oldest_parts_go_to_keep_under_the_cap_and_the_rest_stand_alone(tmp_path, caplog):
    (tmp_path / "2024").mkdir()
    (tmp_path / "000000").mkdir()
    profile = Profile("checksum", Weights.zeros(4))
    with SessionWriter(tmp_path, Header(), max_bytes=100_000) as writer:
        writer.set_profile(0, "ann", profile)
        writer.write(0, SetClock(1e9))
        for number in range(200):
            writer.write(number, Audio(bytes([number]) * 3000))
            writer.flush()
            assert sum(path.stat().st_size for path in tmp_path.glob("*/*")) <= 100_000
    (run,) = read_session(tmp_path)
    kept = [item.samples[0] for _, item in run.inputs()]
    assert kept == list(range(200 - len(kept), 200)) and len(kept) >= 15
    assert run.header.epoch == 1e9
    assert np.array_equal(run.profiles["ann"].difference.bias, profile.difference.bias)
    assert "is gone" in caplog.text
    assert (tmp_path / "2024").exists() and (tmp_path / "000000").exists()


def edit(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new, 1))


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (
            lambda part: edit(part / "session.json", b'"version": 1', b'"version": 2, "seed": []'),
            "newer than",
        ),
        (lambda part: edit(part / "session.json", b"{", b"["), "session.json is damaged"),
        (lambda part: edit(part / "inputs.jsonl", b'"hello"', b"\0\0"), "inputs.jsonl is damaged at line 3"),
        (lambda part: edit(part / "inputs.jsonl", b'"at":1', b'"at":9'), "time runs backwards"),
        (lambda part: edit(part / "inputs.jsonl", b'"track-0', b'"../track-0'), "damaged at line 1"),
        (lambda part: edit(part / "inputs.jsonl", b"[0,100,", b"[7,100,"), "damaged at line 2"),
        (lambda part: (part / "inputs.jsonl").unlink(), "cannot read"),
        (lambda part: edit(part / "track-0.wav", b"\x50\x51", b"\0\0"), "track-0.wav is damaged"),
        (
            lambda part: (part / "track-0.wav").write_bytes((part / "track-0.wav").read_bytes()[:-50]),
            "is damaged",
        ),
        (lambda part: (part / "track-0.wav").unlink(), "track-0.wav is missing or damaged"),
        (shutil.rmtree, "holds no recording"),
    ],
)
def test_a_damaged_or_newer_session_is_refused(part, damage, complaint):
    damage(part)
    with pytest.raises(DastreamError, match=complaint):
        read(part.parent)


def test_a_disk_that_cannot_keep_up_ends_the_recording_without_a_hole(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "FLUSH_SECONDS", 600)
    live = recorder.Recorder(RecordConfig(folder=tmp_path), Header(), {})
    for now in range(50):
        live.write(now, Audio(bytes(1_000_000)))
    live.close(50)
    assert "cannot keep up" in live.problem
    assert [now for now, _ in read(tmp_path)[0]] == list(range(34))


def test_a_disk_that_is_full_at_the_start_is_a_problem_and_not_a_refusal(tmp_path):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        live = recorder.Recorder(RecordConfig(folder=tmp_path), Header(), {})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    live.write(0, Tick())
    live.close(1)
    assert "recording has stopped" in live.problem
    assert [record(tmp_path, [Tick()])] == read(tmp_path)
