import pytest
from hypothesis import given
from hypothesis import strategies as st

from dastream.reservation.booking import Booking
from dastream.reservation.phrases import Journey, is_request, journey_in
from dastream.reservation.timetable import example_timetable

TOWNS = ["Brno", "Vienna"]


@pytest.mark.parametrize(
    ("text", "journey"),
    [
        ("Two tickets to BRNO, on Friday at nine.", Journey("Brno", "Friday", "09:00", 2)),
        ("vienna not brno", Journey("Vienna")),
        ("not to vienna to brno", Journey("Brno")),
        ("to vienna I mean brno", Journey("Brno")),
        ("from Brno", Journey()),
        ("tonight", Journey(day="today", time="17:00")),
        ("the 13:12 please", Journey(time="13:00")),
        ("nine fifteen", Journey(time="09:00")),
        ("at six in the evening", Journey(time="18:00")),
        ("6pm", Journey(time="18:00")),
        ("at two", Journey(time="14:00")),
        ("eighteen forty", Journey(time="18:00")),
        ("three people", Journey(tickets=3)),
        ("one moment", Journey()),
    ],
)
def test_slots_are_found_in_words(text, journey):
    assert journey_in(text, TOWNS) == journey


def test_a_polite_question_is_a_request_but_one_about_the_price_is_not():
    assert is_request("could I please have a ticket")
    assert not is_request("can you give me the price")


@given(
    st.lists(
        st.sampled_from(["brno", "at", "99", "0", "pm", "tickets", "not", "today", ":", "٣"]) | st.text()
    )
)
def test_any_words_leave_the_kiosk_something_to_say(words):
    booking = Booking(example_timetable())
    booking.fill(" ".join(words))
    assert booking.question()
    assert booking.answer(" ".join(words))
    assert booking.departure is None or booking.departure in booking.route.departures
