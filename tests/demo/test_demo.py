import subprocess

from dastream.demo.player import FOLDER, RECORDINGS
from dastream.inputs import Transcript
from dastream.sessions.reader import read_session
from tests.support.service import DASTREAM


def test_the_headless_demo_prints_an_act_for_every_recognised_word_and_exits():
    done = subprocess.run([*DASTREAM, "demo", "--headless"], capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert "synthetic" in done.stdout
    acts = [line.partition("counter/")[2].split() for line in done.stdout.splitlines()[1:]]
    inputs = [item for _, item in read_session(FOLDER / "booking")[0].inputs()]
    for speaker in ("visitor", "clerk"):
        finals = [
            each for each in inputs if isinstance(each, Transcript) and each.final and each.speaker == speaker
        ]
        tagged = [word for who, _, _, *words in acts if who == speaker for word in words]
        assert tagged == [word for each in finals for word in each.text.split()]
    assert {"greeting", "statement", "yes", "yes_no_question", "other_question", "order"} <= {
        act[1] for act in acts
    }


def test_the_recordings_are_tied_to_no_model_and_stay_at_their_site():
    for name, recording in RECORDINGS.items():
        (run,) = read_session(FOLDER / name)
        assert run.header.model_checksum is None
        assert {item.site for _, item in run.inputs()} == {recording.site}
