import pytest

from dastream.events import Act
from dastream.inputs import PromptEnded, PromptStarted
from tests.support.kiosk import Kiosk

PROMPT = "Would you like a ticket to Prague? Say yes or no."


def heard(text, after=None, prompt=PROMPT):
    """What is left of a transcript that comes during the prompt, or `after` seconds past its end."""
    kiosk = Kiosk()
    kiosk.feed(PromptStarted(prompt))
    kiosk.wait(1)
    if after is not None:
        kiosk.feed(PromptEnded())
        kiosk.wait(after)
    kiosk.say(text)
    return kiosk.heard


@pytest.mark.parametrize("after", [None, 0, 4])
@pytest.mark.parametrize(
    "echo",
    ["would you like a ticket to prague say yes or no", "wood you like the ticket to prog say yes or know"],
)
def test_the_kiosks_own_words_are_no_act(echo, after):
    assert heard(echo, after) == ""


@pytest.mark.parametrize("echo", ["would you like a ticket", "say yes or no"])
@pytest.mark.parametrize("after", [None, 0.3])
def test_nor_is_a_piece_of_them(echo, after):
    assert heard(echo, after) == ""


@pytest.mark.parametrize("after", [None, 0])
@pytest.mark.parametrize(
    "reply", ["stop", "yes", "Prague", "no i said brno", "can i pay for a ticket by card"]
)
def test_a_visitor_who_interrupts_or_answers_at_once_is_heard(reply, after):
    assert heard(reply, after) == reply


@pytest.mark.parametrize("reply", ["no", "yes i would like a ticket to prague", "yes a ticket to prague"])
def test_an_answer_may_borrow_the_prompts_words(reply):
    assert heard(reply, after=0.2) == reply


def test_an_interruption_is_taken_out_of_the_echo_around_it():
    assert heard("would you like a ticket no stop") == "no stop"
    assert heard("would you like a ticket to prague say yes or no yes please", after=1) == "yes please"


def test_the_same_words_are_the_visitors_once_the_guard_is_over():
    assert heard("to prague tonight", after=3, prompt="To Prague tonight?") == "to prague tonight"
    assert heard("hello", after=1, prompt="Hello!") == "hello"
    assert heard("hello", prompt="Hello!") == ""


def test_a_prompt_expires_by_itself_and_echoes_only_once():
    kiosk = Kiosk()
    for wait in (0, 20):
        kiosk.feed(PromptStarted("A ticket to Prague?"))
        kiosk.wait(wait)
        for text in ("a", "a ticket", "a ticket to"):
            kiosk.say(text, final=False)
        kiosk.say("a ticket to prague")
        assert bool(kiosk.all(Act)) == bool(wait)
        assert kiosk.health.counts.echoes == 1
    kiosk.feed(PromptStarted("A ticket to Prague?"))
    assert [bool(kiosk.say("a ticket to prague")) for _ in range(2)] == [False, True]


def test_audio_tells_an_echo_from_a_repetition_however_late_they_come():
    def said(spoken_during):
        kiosk = Kiosk()
        kiosk.pause(1)
        kiosk.feed(PromptStarted("To Prague?"))
        times = kiosk.speak(0.7) if spoken_during else kiosk.pause(0.7)
        kiosk.feed(PromptEnded())
        kiosk.pause(0.3)
        times = times if spoken_during else kiosk.speak(0.7)
        kiosk.pause(2.5)
        return kiosk.say("to prague", times)

    assert not said(spoken_during=True)
    assert said(spoken_during=False)
