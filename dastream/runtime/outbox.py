"""QoS 1 messages, from when they are made until the broker has acknowledged them."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

WINDOW = 1000
"""Messages sent and not yet acknowledged."""
MAX_STRIKES = 6
"""MQTT 3.1.1 lets a broker refuse a message only by hanging up. After so many times, we take the hint."""


class Outgoing(NamedTuple):
    """One message."""

    topic: str
    payload: bytes
    retain: bool


Send = Callable[[Outgoing], Callable[[], bool]]
"""Sends a message, and returns a test of whether it has been acknowledged."""


class Outbox:
    """Keeps its order across connections. When full, it drops the oldest message that is not on its way."""

    def __init__(self, size: int) -> None:
        self.waiting: deque[Outgoing] = deque()
        self._size = size
        self._sent: deque[tuple[Outgoing, Callable[[], bool]]] = deque()
        self._strikes = 0  # connections that have ended on the same first message

    def __len__(self) -> int:
        return len(self.waiting) + len(self._sent)

    def add(self, message: Outgoing) -> Outgoing | None:
        """Queue the message, and return the one that it pushed out."""
        self.waiting.append(message)
        return self.waiting.popleft() if len(self.waiting) > self._size else None

    def flow(self, send: Send) -> None:
        """Forget what has been acknowledged, and send what the window has room for."""
        self._forget()
        # A message under suspicion goes alone, so that it is not blamed for one behind it.
        while self.waiting and len(self._sent) < (1 if self._strikes > 1 else WINDOW):
            message = self.waiting.popleft()
            self._sent.append((message, send(message)))

    def rewind(self) -> Outgoing | None:
        """The connection is lost: what was on its way waits again. Returns a message that is given up."""
        self._forget()
        self._strikes += bool(self._sent)
        self.waiting.extendleft(message for message, done in reversed(self._sent) if not done())
        self._sent.clear()
        if self._strikes < MAX_STRIKES:
            return None
        self._strikes = 0
        return self.waiting.popleft()

    def _forget(self) -> None:
        while self._sent and self._sent[0][1]():
            self._sent.popleft()
            self._strikes = 0
