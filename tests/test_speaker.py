"""What real recognisers send, and when a turn is over."""

import pytest

from dastream.events import Act, TurnEnded
from tests.support.kiosk import Kiosk


@pytest.fixture
def kiosk():
    return Kiosk()


@pytest.mark.parametrize("mark", [{"id": "7"}, {"times": (3.0, 3.4)}])
def test_a_redelivered_final_gives_one_act(kiosk, mark):
    kiosk.say("yes", **mark)
    kiosk.say("and a", final=False)
    kiosk.say("Yes.", **mark)
    assert (kiosk.heard, kiosk.health.counts.duplicates) == ("yes", 1)
    assert not kiosk.all(Act, state="withdrawn")
    kiosk.wait(3600)
    assert not kiosk.say("yes", late=True, **mark)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {}),
        ({"times": (3.0, 3.4)}, {"times": (4.0, 4.4)}),
        ({"times": (0.3, 0.6), "id": "1"}, {"times": (0.3, 0.6), "id": "2"}),
        ({"id": "1"}, {"id": "1", "speaker": "agent"}),
    ],
)
def test_a_real_second_yes_gives_two(kiosk, first, second):
    kiosk.say("yes", **first)
    kiosk.say("yes", **second)
    assert kiosk.heard == "yes yes"


def test_an_empty_final_gives_no_act_and_withdraws_its_partial(kiosk):
    assert kiosk.say("") == kiosk.events == []
    kiosk.say("the", final=False)
    kiosk.say("")
    assert [act.state for act in kiosk.all(Act)] == ["partial", "withdrawn"]
    assert not kiosk.all(TurnEnded)


def test_a_partial_without_a_final_is_withdrawn_however_often_it_is_repeated(kiosk):
    for _ in range(10):
        kiosk.say("the", final=False)
        kiosk.wait(1)
    assert [act.state for act in kiosk.all(Act)] == ["partial", "withdrawn"]
    assert kiosk.say("the")


def test_an_utterance_in_several_finals_is_not_cut_at_each(kiosk):
    kiosk.say("i would like a", (10.0, 10.8), end_of_utterance=False)
    kiosk.wait(1)
    (act,) = kiosk.say("ticket to brno", (10.8, 11.8))
    assert (act.text, act.end - act.start) == ("i would like a ticket to brno", pytest.approx(1.8))


def test_a_pause_in_the_word_times_ends_the_turn_even_when_all_comes_at_once(kiosk):
    kiosk.say("a ticket", (10.0, 10.8), end_of_utterance=False)
    kiosk.say("to brno", (14.0, 14.5), end_of_utterance=False)
    (turn,) = kiosk.all(TurnEnded, reason="silence")
    assert [act.text for act in turn.acts] == ["a ticket"]
    assert kiosk.all(Act)[-1].start == pytest.approx(4)


def test_an_unfinished_utterance_ends_by_itself(kiosk):
    kiosk.say("a ticket", end_of_utterance=False)
    kiosk.wait(1.5)
    assert [turn.reason for turn in kiosk.all(TurnEnded)] == ["silence"]


@pytest.mark.parametrize("with_times", [True, False])
def test_silence_in_the_audio_ends_the_turn_after_the_wait(kiosk, with_times):
    kiosk.pause(1)
    times = kiosk.speak(0.8)
    kiosk.pause(0.1)
    kiosk.say("a ticket", times if with_times else None, end_of_utterance=False)
    kiosk.pause(0.3)
    assert not kiosk.finals
    kiosk.pause(0.4)
    assert kiosk.heard == "a ticket"


def test_the_turn_stays_open_for_speech_that_a_late_recogniser_has_not_reached(kiosk):
    kiosk.pause(1)
    kiosk.speak(2.0)
    kiosk.pause(0.4)
    kiosk.speak(1.0)
    kiosk.say("i would like to buy a ticket to", (0.0, 2.0), end_of_utterance=False)
    kiosk.pause(2.0)
    kiosk.say("the airport", (2.4, 3.4))
    assert [turn.reason for turn in kiosk.all(TurnEnded)] == ["end_of_utterance"]


def test_a_quick_reply_on_the_same_microphone_ends_the_first_speakers_turn(kiosk):
    kiosk.pause(1)
    times = kiosk.speak(1.0)
    kiosk.pause(0.35)
    kiosk.say("is it direct", times, speaker="caller", end_of_utterance=False)
    times = kiosk.speak(0.6)
    kiosk.pause(0.3)
    kiosk.say("yes it is", times, speaker="agent")
    assert [turn.speaker for turn in kiosk.all(TurnEnded)] == ["caller", "agent"]


def test_endless_noise_does_not_hold_a_partial_for_ever(kiosk):
    kiosk.pause(1)
    kiosk.say("a ticket", kiosk.speak(0.8), final=False)
    for _ in range(14):
        kiosk.speak(0.9)
        kiosk.pause(0.3)
    assert kiosk.all(Act)[-1].state == "withdrawn"
