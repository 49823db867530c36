"""Speech marks, contours and health."""

import numpy as np
import pytest

from dastream.events import Contour, SpeechStarted, SpeechStopped
from dastream.inputs import Audio, PromptStarted, StartDialog
from tests.support.kiosk import Kiosk
from tests.support.voices import silence, voice


def test_speech_is_marked_in_the_dialogs_time_and_opens_no_dialog():
    kiosk = Kiosk()
    for start in (None, StartDialog("d"), PromptStarted("Where would you like to go?")):
        if start:
            kiosk.feed(start)
        kiosk.pause(1)
        kiosk.speak(0.5)
        kiosk.pause(0.5)
    assert [(mark.dialog, mark.during_prompt) for mark in kiosk.all(SpeechStarted)] == [
        (None, False),
        ("d", False),
        ("d", True),
    ]
    assert [mark.at for mark in kiosk.all(SpeechStopped)] == pytest.approx([None, 1.5, 3.5], abs=0.1)
    assert not kiosk.all(Contour)


def test_speech_stops_once_when_the_microphone_stalls():
    kiosk = Kiosk()
    kiosk.pause(1)
    kiosk.speak(0.5)
    assert [type(event) for event in kiosk.wait(5)] == [SpeechStopped]
    assert kiosk.health.microphones["visitor"].state == "stalled"
    kiosk.pause(1)
    assert len(kiosk.all(SpeechStopped)) == 1
    assert kiosk.health.microphones["visitor"].state == "ok"


def test_contours_cover_a_dialog_from_its_first_word_without_a_gap():
    kiosk = Kiosk(contours=True)
    kiosk.pause(1)
    times = kiosk.speak(1, (150, 150))
    kiosk.pause(1)
    (act,) = kiosk.say("to brno", times)
    kiosk.pause(1)
    drawn = kiosk.all(Contour, dialog=act.dialog)
    lengths = np.cumsum([0] + [len(contour.pitch) * contour.step for contour in drawn[:-1]])
    assert [contour.start for contour in drawn] == pytest.approx(lengths, abs=0.011)
    assert drawn[0].pitch[50] == pytest.approx(150, abs=3)
    assert drawn[-1].pitch[-1] is None


def test_the_status_tells_of_a_recogniser_that_is_silent_while_people_speak():
    kiosk = Kiosk()
    kiosk.pause(8)
    for _ in range(4):
        assert not kiosk.health.recognizer_silent
        kiosk.speak(1.5)
        kiosk.pause(1)
    kiosk.pause(3)
    assert kiosk.health.recognizer_silent
    kiosk.say("hello", final=False)
    assert (kiosk.health.recognizer_silent, kiosk.health.transcript_age) == (False, 0)


def test_each_of_two_speakers_is_matched_to_their_own_channel():
    kiosk = Kiosk()
    loud = np.concatenate([silence(2), voice((130, 110), 0.7), silence(0.5)])
    for block, quiet in zip(np.split(loud, 40), np.split(silence(3.2), 40), strict=True):
        kiosk.play(block, speaker="agent")
        kiosk.feed(Audio(quiet.tobytes(), speaker="caller"))
    assert not kiosk.say("to brno", (2, 2.7), speaker="caller")
    assert kiosk.say("to brno", (2, 2.7), speaker="agent")[0].prosody
    assert kiosk.say("to brno", (2, 2.7), speaker="third")[0].no_prosody == "no audio"
