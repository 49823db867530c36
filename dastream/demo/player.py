"""Plays the bundled recordings into a running service, when a page or the command asks."""

import asyncio
import time
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec

from dastream.console.soundtrack import soundtrack
from dastream.inputs import Audio, Input, SetClock, Tick, Transcript
from dastream.runtime.link import Link, Message
from dastream.runtime.service import Service
from dastream.sessions.player import pace
from dastream.sessions.reader import read_session

FOLDER = Path(__file__).with_name("recordings")


class Recording(NamedTuple):
    """A session in `FOLDER`. It holds only inputs, so it suits any model."""

    site: str
    title: str


RECORDINGS = {
    "booking": Recording("counter", "Play again"),
    "rising": Recording("kiosk", "To Berlin?"),
    "falling": Recording("kiosk", "To Berlin."),
}


class _Request(msgspec.Struct):
    recording: str


class Player:
    """Audio goes to the service as a microphone's would; transcripts and controls go through the broker.

    It says what is playing on `PREFIX/SITE/demo`, and takes requests on `PREFIX/SITE/demo/play`.
    """

    def __init__(self, service: Service) -> None:
        self._service, self._prefix = service, service.mqtt.prefix
        self.link = Link(
            service.mqtt, [f"{self._prefix}/+/demo/play"], self._receive, on_connect=self._announce
        )
        self.asked = asyncio.Event()
        """Set once anything has been played."""
        self._playing: dict[str, tuple[str, float]] = {}  # by site: the recording, and its start in Unix time
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._takes = count(1)

    def play(self, name: str) -> asyncio.Task[None]:
        """Start a recording, unless its site is playing one."""
        site = RECORDINGS[name].site
        if site not in self._playing:
            self._playing[site] = name, time.time()
            self._tasks[site] = asyncio.create_task(self._play(name))
            self.asked.set()
            self._announce()
        return self._tasks[site]

    def stop(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    async def _play(self, name: str) -> None:
        try:
            await pace(_inputs(name), partial(self._deliver, next(self._takes)))
        finally:
            del self._playing[RECORDINGS[name].site]
        self._announce()

    def _deliver(self, take: int, item: Input) -> None:
        if isinstance(item, Audio | Tick | SetClock):
            self._service.feed(item)
        elif isinstance(item, Transcript):
            item = msgspec.structs.replace(item, id=f"{item.id}-{take}")  # or it would pass for a redelivery
            self._publish(f"{item.site}/transcript/{item.speaker}", item)
        else:
            self._publish(f"{item.site}/control", item)

    def _receive(self, message: Message) -> None:
        try:
            name = msgspec.json.decode(message.payload, type=_Request).recording
        except (ValueError, RecursionError):
            return
        if name in RECORDINGS:
            self.play(name)

    def _announce(self) -> None:
        for site in {recording.site for recording in RECORDINGS.values()}:
            titles = {name: each.title for name, each in RECORDINGS.items() if each.site == site}
            playing, started = self._playing.get(site, (None, None))
            autoplay = "booking" if "booking" in titles and site not in self._tasks else None
            state = {"recordings": titles, "playing": playing, "started": started, "autoplay": autoplay}
            self._publish(f"{site}/demo", state, retain=True)

    def _publish(self, topic: str, payload: object, retain: bool = False) -> None:
        self.link.publish(f"{self._prefix}/{topic}", msgspec.json.encode(payload), retain=retain)


def sounds() -> dict[str, bytes]:
    """Each recording as an MP3 file."""
    return {
        name: soundtrack(((at, item) for at, item in _inputs(name) if isinstance(item, Audio)), 0.0)
        for name in RECORDINGS
    }


def _inputs(name: str) -> Iterator[tuple[float, Input]]:
    return read_session(FOLDER / name)[0].inputs()
