import numpy as np
import pytest

from dastream.audio.files import read_audio
from dastream.corpus.reader import read_corpus, read_field
from dastream.engine import Engine
from dastream.events import Act
from dastream.inputs import Audio, Correct, PromptStarted, StartDialog, Transcript
from dastream.sessions.layout import Header
from dastream.sessions.writer import SessionWriter
from tests.support.labelled import dastream, small_model
from tests.support.voices import silence, voice


def test_a_session_gives_its_acts_with_their_corrections_and_audio(tmp_path):
    small_model().save(model := tmp_path / "small.npz")
    samples = np.concatenate([silence(2), voice([120, 110], 1), silence(2)])
    steps = [((n + 1) / 10, Audio(block.tobytes())) for n, block in enumerate(samples.reshape(50, -1))]
    steps += [(1.0, StartDialog("d")), (1.0, PromptStarted("where to", duration=0.1))]
    steps += [
        (3.4, Transcript("Show me Brno")),
        (4.9, StartDialog("d")),
        (5.0, Transcript("okay", typed=True)),
    ]
    engine, acts = Engine(small_model(), seed=0, epoch=0), []
    with SessionWriter(tmp_path / "session", Header(model=str(model))) as session:
        for now, step in sorted(steps, key=lambda timed: timed[0]):
            session.write(now, step)
            acts += [event for event in engine.feed(step, now) if isinstance(event, Act)]
        session.write(6.0, Correct(acts[-1].id, "yes"))
        session.end(7.0)

    out = tmp_path / "acts.jsonl"
    assert dastream("import", tmp_path / "session", "--out", out) == 0
    lines = read_corpus(out)
    assert [(line.dialog, line.speaker, line.text, line.label) for line in lines] == [
        ("d", "kiosk", "where to", None),
        ("d", "visitor", "Show me Brno", "order"),
        ("d (2)", "visitor", "okay", "yes"),
    ]
    assert read_field(out, "labelled_by") == [None, "model", "correction"]
    assert (lines[1].start, lines[1].end) == pytest.approx((1, 2), abs=0.15)
    assert np.array_equal(read_audio(lines[1].audio)[:32000], samples[16000:48000])
