"""One visitor's booking: its slots, and what the kiosk can say about them."""

import secrets
from collections.abc import Sequence
from typing import Literal

from dastream.reservation.phrases import Journey, journey_in, topic_of
from dastream.reservation.timetable import Route, Timetable

Stage = Literal["destination", "day", "time", "confirm", "booked"]


class Booking:
    """The kiosk asks for the first empty slot, and then for a confirmation."""

    def __init__(self, timetable: Timetable) -> None:
        self.timetable = timetable
        self.journey = Journey()
        self.reference: str | None = None

    @property
    def stage(self) -> Stage:
        if self.reference:
            return "booked"
        if not self.journey.destination:
            return "destination"
        if not self.journey.day:
            return "day"
        return "confirm" if self.journey.time else "time"

    @property
    def route(self) -> Route | None:
        return self.timetable.routes.get(self.journey.destination or "")

    @property
    def departure(self) -> str | None:
        return self.route.first_from(self.journey.time) if self.route and self.journey.time else None

    @property
    def tickets(self) -> int:
        return self.journey.tickets or 1

    @property
    def price(self) -> str | None:
        return f"{self.route.price * self.tickets} {self.timetable.currency}" if self.route else None

    def changes(self, text: str) -> list[str]:
        """The slots to which a text gives a new value."""
        known = self.journey.filled() | {"tickets": self.tickets}
        news = journey_in(text, self.timetable.routes).filled()
        return [slot for slot, value in news.items() if known.get(slot) != value]

    def fill(self, text: str) -> list[str]:
        """Take the slots that a text names, and say which changed. After booking, a town starts afresh."""
        news = journey_in(text, self.timetable.routes)
        if self.reference:
            if not news.destination:
                return []
            self.journey, self.reference = Journey(), None
        changed = self.changes(text)
        self.journey = self.journey.updated(news)
        return changed

    def book(self) -> str:
        """Make the booking. A real kiosk would take the payment here."""
        self.reference = secrets.token_hex(3).upper()
        return f"Booked. Your reference is {self.reference}. Have a good trip!"

    def question(self) -> str:
        """What the kiosk needs to know next."""
        if self.stage == "booked":
            return "Name a town to book another trip."
        if not self.route:
            return "Where would you like to go?"
        if self.stage == "day":
            return f"Which day are you going to {self.journey.destination}?"
        if self.stage == "time":
            return f"Which train: {_listed(self.route.departures, 'or')}?"
        day = self.journey.day if self.journey.day in ("today", "tomorrow") else f"on {self.journey.day}"
        tickets = "One ticket" if self.tickets == 1 else f"{self.tickets} tickets"
        trip = f"from {self.timetable.origin} to {self.journey.destination} {day} at {self.departure}"
        return f"{tickets} {trip}, {self.price}. Shall I book?"

    def answer(self, question: str) -> str:
        """Answer from the timetable, and change no slot."""
        asked = journey_in(question, self.timetable.routes)
        journey, topic = self.journey.updated(asked), topic_of(question)
        town = journey.destination
        if not town:
            return f"Trains go from {self.timetable.origin} to {_listed(list(self.timetable.routes), 'and')}."
        route = self.timetable.routes[town]
        departure = route.first_from(journey.time) if journey.time else None
        if topic == "price":
            return f"A ticket to {town} costs {route.price} {self.timetable.currency}."
        if topic == "changes":
            return f"You change at {route.change}." if route.change else f"The train to {town} is direct."
        if topic == "duration":
            arrival = f", arriving at {route.arrival(departure)}" if departure else ""
            return f"It takes {route.minutes // 60} hours {route.minutes % 60} minutes{arrival}."
        if departure and (topic or asked.time):
            return f"It leaves for {town} at {departure}."
        if topic or asked.filled():
            return f"Trains to {town} leave every day at {_listed(route.departures, 'and')}."
        return "I only know times, prices and changes."


def _listed(items: Sequence[str], joiner: str) -> str:
    return f"{', '.join(items[:-1])} {joiner} {items[-1]}" if len(items) > 1 else items[0]
