"""The trains that the example kiosk sells."""

from datetime import datetime, timedelta
from pathlib import Path

import msgspec


class Route(msgspec.Struct, frozen=True):
    """The trains to one town."""

    price: int
    minutes: int
    departures: list[str]
    """HH:MM, in order."""
    change: str | None = None
    """Where to change trains."""

    def arrival(self, departure: str) -> str:
        return f"{datetime.strptime(departure, '%H:%M') + timedelta(minutes=self.minutes):%H:%M}"

    def first_from(self, time: str) -> str:
        """The first departure at or after HH:MM, or else the day's last."""
        return next((departure for departure in self.departures if departure >= time), self.departures[-1])


class Timetable(msgspec.Struct, frozen=True):
    """Every route from one station."""

    origin: str
    currency: str
    routes: dict[str, Route]


def example_timetable() -> Timetable:
    """The timetable beside this module."""
    return msgspec.toml.decode(Path(__file__).with_name("timetable.toml").read_bytes(), type=Timetable)
