"""Drives the engine live: it owns the clock, and takes each message from the broker to its events."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Callable

import msgspec

from dastream.config import Config
from dastream.engine import Engine
from dastream.errors import BadMessage, Flooding
from dastream.events import Event
from dastream.inputs import Correct, Input, SetClock, Tick
from dastream.runtime.connection import MAX_MESSAGE_BYTES
from dastream.runtime.fleet import Share
from dastream.runtime.inbox import Inbox
from dastream.runtime.link import Message
from dastream.runtime.logs import Complaints
from dastream.runtime.status import CorrectionResult
from dastream.sessions.recorder import Recorder
from dastream.tagging.profile import Profile
from dastream.topics import qos_of, topic_of

CLOCK_STEP_SECONDS = 0.5
MAX_FAILURES = 10
"""When so many inputs of one kind have failed in a row, the pipeline no longer counts as moving."""
DRAIN_SECONDS = 5.0

log = logging.getLogger(__name__)
_encode = msgspec.json.Encoder().encode


class Pipeline:
    """Everything here is synchronous: a message's events are sent in the turn of the loop that read it."""

    def __init__(self, config: Config, engine: Engine, send: Callable[[str, bytes, int], None]) -> None:
        self.engine = engine
        self.share = Share(config)
        self.router = config.router()
        self.recorder: Recorder | None = None
        self.listeners: list[Callable[[Input | None, list[Event]], None]] = []
        """Called after each input's events have been sent. None is the closing."""
        self.on_served: Callable[[float], None] | None = None
        """Called with the seconds that each message took."""
        self.messages = self.rejected = self.errors = 0
        self.rejected_at: Counter[str] = Counter()
        self._send, self._prefix = send, config.mqtt.prefix
        self._loop = asyncio.get_running_loop()
        self._origin = self._loop.time() - (time.time() - engine.epoch)
        self._inbox = Inbox(self._serve)
        self._complaints = Complaints(log)
        self._failures: dict[type, int] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf
        self._closed = False

    @property
    def now(self) -> float:
        """Seconds on the engine's clock."""
        return round(self._loop.time() - self._origin, 6)

    @property
    def moving(self) -> bool:
        """Whether inputs still get through the engine."""
        return all(count < MAX_FAILURES for count in self._failures.values())

    def receive(self, message: Message) -> None:
        """Take a message from the broker."""
        site = self.router.site_of(message.topic, message.payload)
        # A retained message was said once, at some time, and would come again at each connection.
        if message.retained or (site is not None and not self.share.serves(site)):
            return
        self.messages += 1
        if len(message.payload) > MAX_MESSAGE_BYTES:
            self._reject(BadMessage(f"{message.topic[:200]!r}: the message is larger than 1 MiB", site))
        elif not self._inbox.put(site or "", message):
            self._reject(
                Flooding(f"{message.topic[:200]!r}: messages come faster than they can be tagged", site)
            )

    def feed(self, item: Input) -> None:
        """Give the engine an input now, and publish what comes of it."""
        if self._closed:
            return
        now = self.now
        try:
            events = self.engine.feed(item, now)
        except BadMessage as error:
            if isinstance(item, Correct) and error.site:
                self.answer(item.site, item.act, item.label, reason=str(error))
            self._reject(error)
            return
        except Exception as error:  # one site's bug must not stop the others
            self._failures[type(item)] = self._failures.get(type(item), 0) + 1
            self.errors += 1
            self._complaints.bug(error)
            if self.recorder:  # so that a replay shows the bug
                self.recorder.write(now, item)
            return
        self._publish(events)
        self._failures.pop(type(item), None)
        if self.recorder:
            self.recorder.write(now, item)
        self._set_timer()
        for listener in self.listeners:
            listener(item, events)

    def set_profile(self, name: str, profile: Profile | None) -> None:
        """Put a refitted profile to use."""
        self.engine.set_profile(name, profile)
        if self.recorder:
            self.recorder.set_profile(self.now, name, profile)

    def answer(
        self, site: str, act: str, label: str | None, profile: str | None = None, reason: str | None = None
    ) -> None:
        """Say that a correction was learned, or the `reason` why not."""
        answer = CorrectionResult(
            site=site,
            time=self.engine.stamp(self.now),
            act=act,
            label=label,
            state="refused" if reason else "learned",
            profile=profile,
            reason=reason,
        )
        self._send(f"{self._prefix}/{site}/correction", _encode(answer), 1)

    def follow_wall_clock(self) -> None:
        """A kiosk without a clock of its own boots in the past, and is set right later."""
        epoch = time.time() - self.now
        if abs(epoch - self.engine.epoch) > CLOCK_STEP_SECONDS:
            self.feed(SetClock(epoch))

    def close(self) -> None:
        """Tag what has been received, end every open act, and finish the recording."""
        if not self._inbox.drain(DRAIN_SECONDS):
            log.warning("stopping with messages that were not yet tagged")
        self._closed, now = True, self.now
        if self._timer:
            self._timer.cancel()
        events = self.engine.close(now)
        self._publish(events)
        if self.recorder:
            self.recorder.close(now)
        for listener in self.listeners:
            listener(None, events)

    def _serve(self, message: Message) -> None:
        now = self.now
        try:
            inputs = self.router.read(message.topic, message.payload, now, message.late)
        except BadMessage as error:
            self._reject(error)
            return
        for item in inputs:
            self.feed(item)
        if self.on_served:
            self.on_served(self.now - now)

    def _publish(self, events: list[Event]) -> None:
        for event in events:
            self._send(topic_of(event, self._prefix), _encode(event), qos_of(event))

    def _reject(self, error: BadMessage) -> None:
        self.rejected += 1
        if error.site:
            if len(self.rejected_at) > 2 * self.engine.settings.max_sites:
                self.rejected_at = Counter({site: self.rejected_at[site] for site in self.engine.sites})
            self.rejected_at[error.site] += 1
        self._complaints.add(
            f"flood {error.site}" if isinstance(error, Flooding) else str(error), f"skipped: {error}"
        )

    def _set_timer(self) -> None:
        """A timer that has become too early is left to find that out, which costs less than moving it."""
        due = self.engine.deadline
        if due is not None and due < self._timer_due:
            if self._timer:
                self._timer.cancel()
            self._timer, self._timer_due = self._loop.call_at(self._origin + due, self._tick), due

    def _tick(self) -> None:
        self._timer, self._timer_due = None, math.inf
        self.feed(Tick())
