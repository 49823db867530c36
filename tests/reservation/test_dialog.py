from datetime import UTC, datetime
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.events import Act, DialogEnded, SpeechStarted, SpeechStopped, TurnEnded
from dastream.reservation.dialog import OFFER_LIFETIME, PATIENCE, STALE, WORDS_DELAY, Dialog
from dastream.reservation.timetable import example_timetable


class Visit:
    """A visitor whose acts are given, with a clock of its own."""

    def __init__(self):
        self.dialog, self.now, self.prompt = Dialog(example_timetable()), 1.8e9, None
        self._numbers = count()

    @property
    def stage(self):
        return self.dialog.booking.stage

    def common(self, age=0):
        time = datetime.fromtimestamp(self.now - age, UTC).isoformat()
        return {"site": "kiosk", "time": time, "dialog": "d1", "speaker": "visitor"}

    def turn(self, *acts, age=0, **fields):
        common = self.common(age) | {"turn": f"t{next(self._numbers)}"}
        usual = {"revision": 1, "state": "final", "confidence": 0.9, "prompt": self.prompt and self.prompt.id}
        rest = {"scores": {}, "start": None, "end": None, "prosody": False} | usual | common | fields
        made = [Act(id=f"a{next(self._numbers)}", label=label, text=text, **rest) for label, text in acts]
        return TurnEnded(reason="silence", acts=made, **common)

    def hear(self, event):
        return self._reply(self.dialog.hear(event, self.now))

    def say(self, *acts, **fields):
        return self.hear(self.turn(*acts, **fields))

    def wait(self, seconds):
        self.now += seconds
        return self._reply(self.dialog.wake(self.now))

    def _reply(self, prompt):
        self.prompt = prompt or self.prompt
        return prompt and prompt.text


def asked_to_confirm():
    visit = Visit()
    visit.say(("statement", "to Brno tomorrow at nine"))
    return visit


@pytest.fixture
def offered():
    return asked_to_confirm()


def test_a_booking_asks_for_each_slot_and_then_for_a_yes():
    visit = Visit()
    assert "Which day" in visit.say(("greeting", "hello"), ("statement", "two tickets to Brno"))
    assert "07:12, 09:12, 13:12 or 18:12" in visit.say(("statement", "friday"))
    assert not visit.prompt.expects_confirmation
    assert (
        visit.say(("statement", "the last one"))
        == "2 tickets from Prague to Brno on Friday at 18:12, 28 euros. Shall I book?"
    )
    assert visit.prompt.expects_confirmation
    assert visit.dialog.booking.reference is None
    assert visit.say(("yes", "yes"), ("order", "book it please")).startswith("Booked")
    assert visit.say(("thanks", "thanks")) == "You're welcome."


def test_the_same_words_are_answered_as_a_question_and_fill_the_slot_as_a_statement():
    visit = Visit()
    assert visit.say(("yes_no_question", "to Brno")).startswith("Trains to Brno leave")
    assert visit.dialog.booking.journey.destination is None
    visit.say(("statement", "to Brno"))
    assert visit.dialog.booking.journey.destination == "Brno"


def test_a_polite_question_fills_the_slot():
    assert "Which day" in Visit().say(("yes_no_question", "can I get a ticket to Berlin"))


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("how much is it", "costs 14 euros"),
        ("is it direct", "is direct"),
        ("is the Budapest train direct", "change at Bratislava"),
        ("when does it arrive", "arriving at 11:47"),
        ("when does it leave", "at 09:12"),
        ("is there wifi", "I only know"),
    ],
)
def test_a_question_is_answered_and_the_offer_repeated(offered, question, answer):
    offer = offered.prompt.text
    reply = offered.say(("other_question", question))
    assert answer in reply
    assert reply.endswith(offer)


def test_a_backchannel_confirms_nothing_and_the_offer_stands(offered):
    assert offered.say(("backchannel", "yeah")) is None
    assert offered.stage == "confirm"
    assert offered.say(("yes", "yeah")).startswith("Booked")


def test_a_visitor_who_only_listens_is_asked_again_in_the_end(offered):
    offered.say(("backchannel", "mm-hmm"))
    assert offered.wait(PATIENCE).endswith("Shall I book?")


def test_a_final_yes_does_nothing_until_its_turn_ends(offered):
    turn = offered.turn(("yes", "yes"), ("statement", "but on Friday"))
    assert offered.hear(turn.acts[0]) is None
    assert offered.hear(turn).startswith("One ticket from Prague to Brno on Friday at 09:12")
    assert offered.stage == "confirm"


@pytest.mark.parametrize(
    "acts",
    [
        [("yes", "yes on Friday")],
        [("yes", "yes but wait")],
        [("yes", "yes"), ("statement", "I have to ask my wife")],
        [("yes", "yes"), ("yes_no_question", "is it direct")],
        [("yes", "yes"), ("no", "no")],
        [("yes", "yes"), ("disruption", "I")],
        [("order", "book it")],
    ],
)
def test_only_a_plain_yes_books(offered, acts):
    assert offered.say(*acts)
    assert offered.stage == "confirm"


def test_a_no_withdraws_the_offer(offered):
    assert "nothing is booked" in offered.say(("no", "no"))
    assert offered.say(("yes", "yes")).endswith("Shall I book?")


def test_the_kiosk_holds_back_while_the_visitor_keeps_the_floor(offered):
    assert offered.say(("yes", "yes"), ("floor", "um so")) is None
    assert offered.dialog.holding
    assert offered.wait(PATIENCE - 1) is None
    assert "to Vienna" in offered.say(("statement", "make it Vienna"))
    assert offered.stage == "confirm"


def test_a_floor_that_is_never_used_books_nothing(offered):
    offered.say(("yes", "yes"), ("floor", "um"))
    assert offered.wait(PATIENCE).endswith("Shall I book?")


def test_the_kiosk_holds_back_while_the_microphone_hears_the_visitor(offered):
    offered.hear(SpeechStarted(at=0, **offered.common()))
    assert offered.say(("yes", "yes")) is None
    assert offered.hear(SpeechStopped(at=1, **offered.common())).startswith("Booked")


@pytest.mark.parametrize("more", [None, "but on Friday"])
def test_the_kiosk_waits_for_a_slow_recogniser_to_send_what_followed_the_yes(offered, more):
    offered.hear(SpeechStarted(at=2, **offered.common()))
    offered.hear(SpeechStopped(at=3, **offered.common()))
    assert offered.say(("yes", "yes"), start=0, end=0.5) is None
    assert offered.say(("statement", more), start=2, end=3) if more else offered.wait(WORDS_DELAY)
    assert offered.stage == ("confirm" if more else "booked")


@pytest.mark.parametrize(
    "flaw", [{"late": True}, {"age": STALE + 1}, {"prompt": "earlier"}, {"prompt": None}, {"confidence": 0.4}]
)
def test_a_stale_or_doubtful_yes_never_books(offered, flaw):
    offered.say(("yes", "yes"), **flaw)
    offered.wait(PATIENCE)
    assert offered.stage == "confirm"


def test_an_offer_lapses(offered):
    offered.wait(OFFER_LIFETIME + 1)
    assert offered.say(("yes", "yes")).endswith("Shall I book?")
    assert offered.say(("yes", "yes")).startswith("Booked")


def test_the_next_visitor_cannot_confirm_the_last_ones_offer(offered):
    offered.hear(DialogEnded(site="kiosk", time=offered.common()["time"], dialog="d1", reason="idle"))
    offered.say(("yes", "yes"))
    assert offered.stage == "destination"


def test_a_redelivered_turn_gets_no_second_reply():
    visit = Visit()
    turn = visit.turn(("statement", "to Brno"))
    assert visit.hear(turn)
    assert visit.hear(turn) is None


def test_a_repeat_request_gets_the_same_words_again(offered):
    first = offered.say(("other_question", "how much is it"))
    assert offered.say(("repeat_request", "sorry what")) == first


def test_a_broken_off_act_fills_no_slot():
    visit = Visit()
    assert visit.say(("disruption", "to Brno or")).startswith("Take your time")
    assert visit.stage == "destination"


LABELS = ["statement", "order", "yes_no_question", "no", "backchannel", "floor", "thanks", "goodbye", "mine"]
ACTS = st.tuples(
    st.sampled_from(LABELS), st.sampled_from(["yes", "book it", "to Vienna", "friday", "at nine"])
)


@given(st.lists(st.lists(ACTS, min_size=1, max_size=3) | st.floats(0, 100), max_size=10))
def test_nothing_is_booked_without_an_act_labelled_yes(steps):
    visit = asked_to_confirm()
    for step in steps:
        reply = visit.say(*step) if isinstance(step, list) else visit.wait(step)
        assert reply != ""
        assert visit.stage != "booked"
