"""The public MQTT messages as WebSocket frames, with a short memory for pages that open late."""

import asyncio
import heapq
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from dastream.runtime.link import Message

STANDING = ("status", "reservation", "demo")
"""Kinds of topic whose newest message stays true. Every page gets these, of every site."""
TOPICS = ("+/act/+", "+/turn/+", "+/contour/+", "+/dialog", "+/control", "+/correction", "_worker/+/status")
MAX_PAYLOAD_BYTES = 2**18
MEMORY_BYTES = 2**21
"""For each of: contours, standing messages, all others. Also how far one page may fall behind."""


class Frame(NamedTuple):
    """One message, ready to send."""

    at: float
    """Unix time of arrival. It strictly increases, so a page can ask for what it has missed."""
    site: str | None
    """None for every page."""
    json: bytes


class Frames:
    """The newest frames that fit in `MEMORY_BYTES`."""

    def __init__(self) -> None:
        self.kept: deque[Frame] = deque()
        self.overflowed = False
        self.filled = asyncio.Event()
        self._size = 0

    def add(self, frame: Frame) -> None:
        self.kept.append(frame)
        self._size += len(frame.json)
        while self._size > MEMORY_BYTES:
            self._size -= len(self.kept.popleft().json)
            self.overflowed = True
        self.filled.set()

    def take(self) -> list[Frame]:
        frames, self._size = list(self.kept), 0
        self.kept.clear()
        self.filled.clear()
        return frames


class _Kind(msgspec.Struct):
    state: object = None


_kind_of = msgspec.json.Decoder(_Kind | None).decode


class Relay:
    """Shares messages out to the pages that watch their site. It holds them in memory only."""

    def __init__(self, prefix: str) -> None:
        self.filters = [f"{prefix}/{topic}" for topic in (*TOPICS, *(f"+/{kind}" for kind in STANDING))]
        self.pages: dict[Frames, str | None] = {}
        self._prefix = f"{prefix}/"
        self._contours, self._events = Frames(), Frames()
        self._standing: dict[str, Frame] = {}
        self._standing_size = 0
        self._at = 0.0

    def receive(self, message: Message) -> None:
        """Pass a message on, unless it is oversized or no JSON object: the tagger reports those."""
        topic = message.topic.removeprefix(self._prefix)
        site, _, rest = topic.partition("/")
        standing = rest in STANDING or site == "_worker"
        if len(message.payload) > MAX_PAYLOAD_BYTES or (message.retained and not standing):
            return
        try:
            payload = message.payload.decode() or "null"  # an empty payload clears a retained topic
            kind = _kind_of(payload)
        except (ValueError, RecursionError):
            return
        self._at = max(time.time(), self._at + 1e-6)
        encoded = msgspec.json.encode({"topic": topic, "at": self._at, "payload": msgspec.Raw(payload)})
        frame = Frame(self._at, None if standing else site, encoded)
        if standing:
            self._stand(topic, frame)
        elif rest.startswith("contour/"):
            self._contours.add(frame)
        elif kind and kind.state != "partial":
            self._events.add(frame)
        for page, watched in self.pages.items():
            if frame.site in (None, watched):
                page.add(frame)

    def _stand(self, topic: str, frame: Frame) -> None:
        if old := self._standing.pop(topic, None):
            self._standing_size -= len(old.json)
        self._standing[topic] = frame
        self._standing_size += len(frame.json)
        while self._standing_size > MEMORY_BYTES:
            self._standing_size -= len(self._standing.pop(next(iter(self._standing))).json)

    def history(self, site: str | None, after: float) -> list[Frame]:
        """What a page needs to catch up, in order, if it has seen everything until the Unix time `after`."""
        missed = heapq.merge(self._contours.kept, self._events.kept)
        return [*self._standing.values(), *(each for each in missed if each.site == site and each.at > after)]

    @contextmanager
    def watching(self, site: str | None) -> Iterator[Frames]:
        """The frames for one page, from now on."""
        page = Frames()
        self.pages[page] = site
        try:
            yield page
        finally:
            del self.pages[page]
